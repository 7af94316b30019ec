-- Maths as MathML, which needs no script. Pandoc converts the TeX. This filter adds what browsers
-- leave to the page: accents that sit on their letter, space round function names, line breaks,
-- and an equation's number at the margin.

local SPACING_ACCENTS = { ["\u{302}"] = "ˆ", ["\u{303}"] = "˜", ["‾"] = "¯", ["\u{307}"] = "˙" }
local RELATIONS = pandoc.List({ "=", "∼", "∝", "≈", "≤", "≥" })
local SCRIPTS = pandoc.List({ "msub", "msup", "msubsup", "munder", "munderover" })
local FUNCTION_END = "<mo>&#8289;</mo></mrow>"
local THIN_SPACE = '<mspace width="0.167em"></mspace>'
local LONGEST_UNBROKEN = 14 -- symbols

local function to_mathml(kind, tex)
  local document = pandoc.Pandoc(pandoc.Plain(pandoc.Math(kind, tex)))
  local html = pandoc.write(document, "html", { html_math_method = "mathml", wrap_text = "none" })
  local mathml = html:match("<semantics>(.*)<annotation")
  if not mathml then
    io.stderr:write("ERROR: this maths cannot be converted to MathML: " .. tex .. "\n")
    os.exit(1) -- Quarto's error() only logs
  end
  return mathml:match("^<mrow>(.*)</mrow>$") or mathml
end

local function place_accents(mathml)
  return (
    mathml
      :gsub('<mover>(<mi[^>]*>[^<]*</mi>)<mo accent="true">([^<]*)</mo>', function(letter, mark)
        local accent = SPACING_ACCENTS[mark] or mark
        return '<mover class="accented">' .. letter .. '<mo stretchy="false">' .. accent .. "</mo>"
      end)
      :gsub("<mo>(′+)</mo>", '<mi class="prime">%1</mi>')
      :gsub('<mo accent="true">¯', '<mo accent="true">‾')
      :gsub('<mo accent="true">', '<mo accent="true" stretchy="true">')
  )
end

-- As TeX does: "2 log x", but "log(x)".
local function space_functions(mathml)
  local name = '<mrow><mi mathvariant="normal">[^<]*</mi>' .. FUNCTION_END
  -- Pandoc leaves a name unmarked inside \left( \right).
  mathml = mathml:gsub('(<mi mathvariant="normal">%a%a+</mi>)(<m[^o])', "<mrow>%1" .. FUNCTION_END .. "%2")
  return (
    mathml
      :gsub("()(" .. name .. ")()", function(first, call, after)
        local before, rest = mathml:sub(math.max(1, first - 12), first - 1), mathml:sub(after, after + 40)
        local follows_term = before:match("</m%a+>$")
          and not before:match("</mspace>$")
          and (not before:match("</mo>$") or before:match("[%)%]]</mo>$"))
        local takes_bare_term = not (rest:match("^</") or rest:match("^<mo[ >]") or rest:match("^<mrow><mo "))
        -- Inside the name's own row, so that a script or a fraction keeps its number of children.
        local inner = call:sub(#"<mrow>" + 1, -#"</mrow>" - 1)
        local is_base = before:match("<msu[bp]+>$")
        return "<mrow>"
          .. (follows_term and THIN_SPACE or "")
          .. inner
          .. (takes_bare_term and not is_base and THIN_SPACE or "")
          .. "</mrow>"
      end)
  )
end

-- Cuts `mathml` after each outermost element that `is_break` accepts.
local function split(mathml, is_break)
  local parts, depth, part_start, element_start = pandoc.List(), 0, 1, 1
  for closing, empty, after in mathml:gmatch("<(/?)[^>]-(/?)>()") do
    depth = depth + (closing == "/" and -1 or empty == "/" and 0 or 1)
    if depth == 0 then
      if after > #mathml or is_break(mathml:sub(element_start, after - 1)) then
        parts:insert(mathml:sub(part_start, after - 1))
        part_start = after
      end
      element_start = after
    end
  end
  return parts
end

local function is_relation(element)
  return RELATIONS:includes(element:match("^<mo>(.*)</mo>$"))
end

local function is_quad(element)
  return element:match('^<mspace width="[1-9]')
end

local function is_inline_break(element)
  return is_relation(element) or element == "<mo>+</mo>"
end

-- A browser never breaks a line inside <math>, so a long formula becomes several.
local function breakable(mathml, is_break, attributes)
  local _, symbols = mathml:gsub("</m[ino]>", "")
  local parts = symbols > LONGEST_UNBROKEN and split(mathml, is_break) or pandoc.List({ mathml })
  local elements = parts:map(function(part)
    -- A sign gets no space if it ends its row, or if all else in the row is text, as in "MSE =".
    local needs_term = part:match("<mo>%+</mo>$") or part:match("<mtext")
    return "<math" .. attributes .. "><mrow>" .. part .. (needs_term and "<mi></mi>" or "") .. "</mrow></math>"
  end)
  return table.concat(elements, "<wbr>")
end

-- As TeX does: no space round a sign in a subscript, a superscript or a limit.
local function tighten_scripts(mathml)
  local open = { { children = 0 } }
  return (
    mathml:gsub("<(/?)(%a+)([^>]*)>", function(closing, name, attributes)
      if closing == "/" then
        table.remove(open)
        return nil
      end
      local parent = open[#open]
      parent.children = parent.children + 1
      local in_script = parent.in_script or (SCRIPTS:includes(parent.name) and parent.children > 1)
      if attributes:sub(-1) ~= "/" then
        table.insert(open, { name = name, children = 0, in_script = in_script })
      end
      return in_script and name == "mo" and '<mo lspace="0" rspace="0"' .. attributes .. ">" or nil
    end)
  )
end

-- As TeX does: a sign after an alignment's "&" joins two terms, and one after a bracket does not.
local function space_signs(mathml)
  local after_ampersand = '(padding%-left: 0">)'
  return (
    mathml
      :gsub(after_ampersand .. "<mo>", '%1<mo form="infix">')
      :gsub(after_ampersand .. "<mi>%+</mi>", '%1<mo form="infix">+</mo>')
      :gsub(after_ampersand .. "<mi>−</mi>", '%1<mo form="infix">−</mo>')
      :gsub('(form="prefix">[(%[{]</mo>)<mo>−</mo>', "%1<mi>−</mi>")
  )
end

-- Pandoc takes every bar to open, and so a sign after |x| to be the sign of what follows.
local function close_bars(mathml)
  local open = false
  return (
    mathml
      :gsub('<mo stretchy="false" form="prefix">|</mo>', function()
        open = not open
        return not open and '<mo stretchy="false" form="postfix">|</mo>' or nil
      end)
      :gsub('(form="postfix">|</mo>)<mi>%+</mi>', "%1<mo>+</mo>")
      :gsub('(form="postfix">|</mo>)<mi>−</mi>', "%1<mo>−</mo>")
  )
end

-- A radical hangs from the top of what it covers, so over a short letter it would sink below the
-- line, and a subscript would call up a far longer one. Over one line of symbols it gets a fixed box.
local function raise_radicals(mathml)
  return (
    mathml:gsub("<msqrt>(.-)</msqrt>", function(covered)
      if covered:match("<mfrac") or covered:match("<msqrt") or covered:match("[∑∏∫]") then
        return nil
      end
      local height = covered:match("<msu[bp]*p>") and "0.9em" or "0.78em"
      return '<msqrt><mpadded height="' .. height .. '" depth="0em">' .. covered .. "</mpadded></msqrt>"
    end)
  )
end

local converted = {} -- a page repeats its symbols many times

local function convert(kind, tex)
  if not converted[kind .. tex] then
    local mathml = raise_radicals(close_bars(place_accents(to_mathml(kind, tex))))
    converted[kind .. tex] = tighten_scripts(space_signs(space_functions(mathml)))
  end
  return converted[kind .. tex]
end

local function display(tex)
  -- Quarto numbers an equation by appending \qquad(2.1) to its TeX.
  local formula, number = tex:match("^(.*) \\qquad(%([%w.]+%))$")
  local clauses = split(convert("DisplayMath", formula or tex), is_quad):map(function(clause)
    local bare = clause:gsub('<mspace width="[1-9][^>]*></mspace>$', "")
    return bare == "" and "" or "<span>" .. breakable(bare, is_relation, ' displaystyle="true"') .. "</span>"
  end)
  return '<span class="equation"><span class="equation-body">'
    .. table.concat(clauses)
    .. "</span>"
    .. (number and '<span class="equation-number">' .. number .. "</span>" or "")
    .. "</span>"
end

local function is_short_word(inline)
  return inline and inline.t == "Str" and #inline.text < 16
end

function Inlines(inlines)
  local result, taken = pandoc.Inlines({}), nil
  for place, inline in ipairs(inlines) do
    if inline.t == "Math" and inline.mathtype == "DisplayMath" then
      result:insert(pandoc.RawInline("html", display(inline.text)))
    elseif inline.t == "Math" then
      -- Keep the punctuation on either side on the formula's line.
      local html = breakable(convert("InlineMath", inline.text), is_inline_break, "")
      local joined = pandoc.Inlines(pandoc.RawInline("html", html))
      if is_short_word(result[#result]) then
        joined:insert(1, result:remove())
      end
      if is_short_word(inlines[place + 1]) then
        taken = place + 1
        joined:insert(inlines[taken])
      end
      result:insert(pandoc.Span(joined, { class = "formula" }))
    elseif place ~= taken then
      result:insert(inline)
    end
  end
  return result
end
