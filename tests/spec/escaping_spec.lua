-- Whatever a report is given must come out of a Markdown parser as that same text.
local command = require "support.command"
local document = require "kprof.document"
local format = require "kprof.format"
local output = require "kprof.output"
local text = require "kprof.output.text"

local PIECES = {
  " ", " ", " ", "a", "k", "1", "12", "_", "__", "*", "**", "`", "``", "```", "~", "~~", "\\", "|", "\\|", "<", ">",
  "[", "]", "(", ")", "!", "#", "-", "--", "+", "=", ".", ",", ":", ";", "&", "&amp;", "&#60;", "$", "@", "'", '"',
  "\n", "\t", "\r", "\0", "\27[31m", "\xFF", "\xC3", "é", "漢", "\u{A0}", "\u{3000}", "\u{202E}", "\u{9B}", "—",
  "<k>", "_Map_", "<script>", "</td>", "<!--", "[a](b)", "[a]: b", "[^1]", "[ ]", "http://a.b", "www.a.b", "a@b.c",
  ":smile:", "#1", "~3", "~3 ", "µs", "█", "\xE2\x80", "<0.1%", "1.", "1)",
}
local ROUNDS = 1000

local function random_text()
  local pieces = {}
  for i = 1, math.random(6) do pieces[i] = PIECES[math.random(#PIECES)] end
  return table.concat(pieces)
end

local function random_inline()
  local styles = { format.join, format.join, format.code, format.strong,
    function(given) return format.strong(format.code(given)) end }
  local parts = {}
  for i = 1, math.random(3) do parts[i] = styles[math.random(#styles)](random_text()) end
  local inline = format.join(parts)
  return tostring(inline):find("[^ ]") and inline or random_inline()
end

-- With raw HTML allowed and GitHub's extensions on, so that nothing hides a mistake.
local function parse(markdown)
  local file = command.write(command.scratch("escaped.md"), markdown)
  local result = command.shell("cmark-gfm --unsafe -e table -e strikethrough -e autolink -e tasklist -e footnotes "
    .. command.quote(file))
  assert(result.status == 0, result.err)
  return result.out
end

local function as_html(plain)
  return (text.html(plain):gsub("&#39;", "'"))
end

local function expected(inline)
  return as_html(tostring(format.join(inline)):gsub(" +", " "):match("^ ?(.-) ?$"))
end

-- `write` adds one case to the document, and gives the HTML that it should become.
local function check(write)
  math.randomseed(7)
  local doc, wanted = document.new(), {}
  for i = 1, ROUNDS do
    wanted[i] = write(doc)
    doc:text("NEXT")
  end
  local markdown = output.render(doc, "md")
  assert.truthy(utf8.len(markdown))
  assert.falsy(markdown:find("[\0-\8\11-\31\127]") or markdown:find("\u{202E}") or markdown:find("\u{9B}"))
  local count = 0
  for html in parse(markdown):gmatch("(.-)<p>NEXT</p>\n") do
    count = count + 1
    local outside_code = html:gsub("<code>.-</code>", " ")
    assert.falsy(outside_code:find("[@$]") or outside_code:find("#%d") or outside_code:find(":smile:"), html)
    assert.equal(wanted[count], (html:gsub("</?code>", ""):gsub("</?strong>", "")))
  end
  assert.equal(ROUNDS, count)
end

describe("any text stays text in", function()
  for method, shape in pairs {
    text = "<p>%s</p>\n", heading = "<h2>%s</h2>\n", note = "<blockquote>\n<p>%s</p>\n</blockquote>\n",
  } do
    it("doc:" .. method, function()
      check(function(doc)
        local inline = random_inline()
        doc[method](doc, inline)
        return shape:format(expected(inline))
      end)
    end)
  end

  it("doc:list", function()
    check(function(doc)
      local first, second = random_inline(), random_inline()
      doc:list { first, second }
      return ("<ul>\n<li>%s</li>\n<li>%s</li>\n</ul>\n"):format(expected(first), expected(second))
    end)
  end)

  it("doc:table", function()
    check(function(doc)
      local title, first, second = random_inline(), random_inline(), random_text()
      doc:table { columns = { { "a", title = title }, "b" }, rows = { { a = first, b = second } } }
      return ("<table>\n<thead>\n<tr>\n<th>%s</th>\n<th>b</th>\n</tr>\n</thead>\n<tbody>\n<tr>\n<td>%s</td>\n"
        .. "<td>%s</td>\n</tr>\n</tbody>\n</table>\n"):format(expected(title), expected(first), expected(second))
    end)
  end)

  it("doc:code", function()
    check(function(doc)
      local code = random_text() .. "\n" .. random_text() .. "."
      doc:code(code)
      return "<pre>" .. as_html(text.lines(code)) .. "\n</pre>\n"
    end)
  end)

  it("JSON", function()
    math.randomseed(7)
    local doc, rows = document.new(), {}
    for i = 1, ROUNDS do rows[i] = { given = random_text() } end
    doc:table { id = "texts", rows = rows }
    local written = output.render(doc, "json")
    assert.truthy(utf8.len(written))
    assert.falsy(written:find("[\0-\9\11-\31\127]") or written:find("\u{202E}"))
    for i, row in ipairs(require("cjson").decode(written).tables.texts) do
      local given = rows[i].given
      if utf8.len(given) then assert.equal(given, row.given) else assert.truthy(row.given:find("\u{FFFD}")) end
    end
  end)
end)

describe("Markdown", function()
  local function paragraph(...)
    local doc = document.new()
    doc:text(...)
    return output.render(doc, "md")
  end

  it("sets K's names as code, without backslashes", function()
    assert.equal("`<k>` holds `_Map_`, and `$PGM`.\n", paragraph("<k> holds _Map_, and $PGM."))
  end)

  it("leaves harmless words alone", function()
    local harmless = "no_match took ~3 ms (<0.1%), R&D > 2; try --log-timestamps!"
    assert.equal(harmless .. "\n", paragraph(harmless))
  end)

  it("keeps emphasis, without its outer spaces", function()
    assert.equal("a **slow `x`**: b\n", paragraph("a", format.strong(" slow ", format.code("x")), ": b"))
  end)

  it("spells out what a terminal would act on", function()
    assert.equal("`\\x1b[2J\\u{202e}\\xff`\n", paragraph("\27[2J\u{202E}\xFF"))
  end)
end)
