-- A finding's record, as every format shows it.
local format = require "kprof.format"
local misuse = require "kprof.document.misuse"
local phases = require "kprof.phases"

local findings = {}

---@class kprof.ShownFinding
---@field kind string
---@field title kprof.Inline
---@field subject? kprof.Inline Its rule or name.
---@field location? string
---@field stake? string What a fix saves, or else what it costs.
---@field points { name: string?, text: kprof.Inline }[] Its sentences, and the command that tells more.
---@field text kprof.Inline The sentences as one.
---@field evidence? string

local SENTENCES = { { "cost", "Cost" }, { "cause", "Cause" }, { "remedy", "Remedy" } }

local function stake_of(record)
  if (record.saves_seconds or 0) > 0 then return "saves about " .. format.seconds(record.saves_seconds) end
  return (record.seconds or 0) > 0 and "takes " .. format.seconds(record.seconds) or nil
end

-- A name that only lists the phases in the title says nothing more.
local function subject_of(record, title)
  if record.rule then return format.rule(record.rule) end
  for word in tostring(record.name or ""):gmatch("%S+") do
    if not tostring(title):find(phases.title(word), 1, true) then return format.rule(record.name) end
  end
end

---@param record kprof.Finding
---@return kprof.ShownFinding
function findings.copy(record)
  misuse.check(type(record) == "table" and type(record.kind) == "string", "a finding needs a `kind`")
  local points, sentences = {}, {}
  for _, sentence in ipairs(SENTENCES) do
    local said = record[sentence[1]]
    if said then
      points[#points + 1] = { name = sentence[2], text = format.join(said) }
      sentences[#points] = { #points > 1 and " " or "", said }
    end
  end
  local text = format.join(record.text or sentences)
  if not points[1] and text[1] then points[1] = { text = text } end
  if record.command then
    local command = type(record.command) == "string" and format.code(record.command) or format.join(record.command)
    points[#points + 1] = { name = "More", text = command }
  end
  local title = format.join(record.title or record.kind)
  return {
    kind = record.kind, title = title, subject = subject_of(record, title), stake = stake_of(record),
    location = record.location, points = points, text = text, evidence = record.evidence,
  }
end

---Its rule or name, with the location where the name does not give it.
---@param finding kprof.ShownFinding
---@return kprof.Inline?
function findings.subject(finding)
  local place = finding.location and format.location(finding.location)
  if not (finding.subject and place) then return finding.subject or place end
  return tostring(finding.subject):find(tostring(place), 1, true) and finding.subject
    or format.join(finding.subject, " at ", place)
end

---The line that opens it.
---@param finding kprof.ShownFinding
---@return kprof.Inline
function findings.caption(finding)
  local subject = findings.subject(finding)
  return format.join(format.strong(finding.title), subject and { ": ", subject } or "",
    finding.stake and " (" .. finding.stake .. ")" or "")
end

return findings
