-- Writes a document's tables as JSON.
local json = require "kprof.output.json"
local rows = require "kprof.document.rows"

local tables = {}

local function write_table(out, data)
  local keys, fields = {}, {}
  for i, column in ipairs(data.columns) do keys[i] = json.encode(column.name) .. ": " end
  out[#out + 1] = "    " .. json.encode(data.id) .. ": ["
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
  for i, data in ipairs(doc.tables) do
    out[#out + 1] = i > 1 and ",\n" or "\n"
    write_table(out, data)
  end
  out[#out + 1] = doc.tables[1] and "\n  }\n}\n" or "}\n}\n"
  return table.concat(out)
end

return tables
