-- Writes a document's tables as JSON.
local json = require "kprof.output.json"
local outline = require "kprof.document.outline"
local rows = require "kprof.document.rows"

local tables = {}

local function write_table(out, id, data)
  local keys, fields = {}, {}
  for i, column in ipairs(data.columns) do keys[i] = json.encode(column.name) .. ": " end
  out[#out + 1] = "    " .. json.encode(id) .. ": ["
  for place, r in ipairs(rows.first(data, data.count)) do
    for i, column in ipairs(data.columns) do fields[i] = keys[i] .. json.encode(column.values[r]) end
    out[#out + 1] = (place > 1 and "," or "") .. "\n      {" .. table.concat(fields, ", ") .. "}"
  end
  out[#out + 1] = data.count > 0 and "\n    ]" or "]"
end

---@param doc kprof.Document
---@return string
function tables.render(doc)
  local out = { '{\n  "schema": 1,\n  "tables": {' }
  local taken = {}
  for _, data in ipairs(outline.tables(doc)) do
    -- Two reports may choose one id, and neither table should be lost.
    local id, count = data.id, 1
    while taken[id] do
      count = count + 1
      id = data.id .. "_" .. count
    end
    out[#out + 1], taken[id] = next(taken) and ",\n" or "\n", true
    write_table(out, id, data)
  end
  out[#out + 1] = next(taken) and "\n  }\n}\n" or "}\n}\n"
  return table.concat(out)
end

return tables
