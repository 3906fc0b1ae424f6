-- Costs and names as text.
local M = {}

local TIMES = { " ns", " us", " ms", " s" }
local SIZES = { " B", " KiB", " MiB", " GiB", " TiB" }
local COUNTS = { "", " K", " M", " G", " T", " P" }

-- Control characters become visible, such as ^[.
function M.plain(text)
  return vim.fn.strtrans((text:gsub("%z", "^@")))
end

function M.cut(text, width)
  if vim.fn.strdisplaywidth(text) <= width then
    return text
  end
  local length = math.max(width - 3, 0)
  while length > 0 and vim.fn.strdisplaywidth(vim.fn.strcharpart(text, 0, length)) > width - 3 do
    length = length - 1
  end
  return vim.fn.strcharpart(text, 0, length) .. "..."
end

function M.amount(period, unit)
  local suffixes, step = unit == "ns" and TIMES or unit == "bytes" and SIZES or COUNTS, 1
  while suffixes[step + 1] and math.abs(period) >= 999.5 do
    period, step = period / (unit == "bytes" and 1024 or 1000), step + 1
  end
  local size = math.abs(period)
  local decimals = (step == 1 or size >= 99.95) and 0 or size >= 9.995 and 1 or 2
  return ("%." .. decimals .. "f%s"):format(period, suffixes[step])
end

function M.signed_amount(period, unit)
  return (period < 0 and "" or "+") .. M.amount(period, unit)
end

local function growth(cell)
  if not cell.ratio then
    return "new"
  elseif cell.ratio == 0 then
    return "gone"
  elseif cell.ratio >= 2 then
    return ("%.1fx"):format(cell.ratio)
  end
  return ("%+.0f%%"):format((cell.ratio - 1) * 100)
end

local function change(cell, unit)
  return ("%s%s (%s)"):format(
    cell.significant and "" or "~ ",
    M.signed_amount(cell.change, unit),
    growth(cell)
  )
end

-- Interrupts give every hot line a few samples in the kernel, which are not worth the words.
local function includes_calls(cell)
  return (cell.children_period or 0) > cell.period * 1.05
end

-- The cost in the cells of a row, or its change if there are two.
function M.cost(cells, unit)
  local cell = cells[#cells]
  if #cells > 1 then
    local calls = includes_calls(cells[1]) or includes_calls(cell)
    return change(cell, unit) .. (calls and " with calls" or "")
  elseif includes_calls(cell) then
    local whole = M.amount(cell.children_period, unit)
    local own = cell.share >= 0.05 and (", %.1f%% self"):format(cell.share) or ""
    return ("%.1f%% %s with calls%s"):format(cell.children_share, whole, own)
  end
  return ("%.1f%% %s"):format(cell.share, M.amount(cell.period, unit))
end

function M.totals(sides)
  local first, last = sides[1], sides[#sides]
  local text = ("%s %s"):format(last.event, M.amount(first.period, first.unit))
  if #sides == 1 then
    return text
  end
  return ("%s -> %s, %s"):format(text, M.amount(last.period, last.unit), change(last, last.unit))
end

function M.symbol(row)
  return row.symbol or "[unknown]"
end

return M
