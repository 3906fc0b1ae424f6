-- The hottest lines, the worst regressions, or the causes of a change, as a quickfix list.
local config = require("perfq.config")
local figures = require("perfq.figures")
local messages = require("perfq.messages")
local session = require("perfq.session")
local source = require("perfq.source")

local M = {}

local list_id, to_open = nil, false
local lists_causes = false
local cancels = {} -- of the list being made; replaced when that is given up

local function worth_listing(rows)
  return vim.list_slice(vim.tbl_filter(function(row)
    local cell = row.sides[#row.sides]
    return #row.sides == 1 or cell.change > 0 and cell.significant
  end, rows), 1, config.quickfix_size)
end

local function enough(rows)
  return #worth_listing(rows) == config.quickfix_size
end

-- Until it is placed, an entry is only text.
local function entry_of(row, text)
  local place = row.file and ("%s:%d"):format(row.file, row.line or 0) or row.dso or "no source"
  return {
    row = row,
    placed_text = figures.plain(text),
    item = { text = figures.plain(("%s (%s)"):format(text, place)) },
  }
end

-- Where a line of the build is now, and a note if it is no longer the same.
local function follow(built, renumbering)
  local line, note = renumbering and 1 or built, renumbering and " (deleted since)" or ""
  for _, run in ipairs(renumbering or {}) do
    local offset = built - run.built
    if offset >= 0 then
      line = run.line + math.min(offset, run.count - 1)
      note = offset >= run.count and " (deleted since)" or run.edited and " (edited since)" or ""
    end
  end
  return line, note
end

local function place(entries, file, renumbering)
  for _, entry in ipairs(entries) do
    local line, note = follow(entry.row.line, renumbering)
    entry.item = { filename = file, lnum = line, text = entry.placed_text .. note }
  end
end

local function place_all(entries, done)
  local own, by_file = cancels, {}
  for _, entry in ipairs(entries) do
    local file = (entry.row.line or 0) > 0 and entry.row.file
    if file then
      by_file[file] = vim.list_extend(by_file[file] or {}, { entry })
    end
  end
  local waiting = vim.tbl_count(by_file) + 1
  local function one_less()
    waiting = waiting - 1
    return waiting == 0 and own == cancels and done()
  end
  for file, its_entries in pairs(by_file) do
    source.of_recorded(file, session.params().after, function(params)
      if not params or own ~= cancels then
        return one_less()
      end
      params.limit, params.with_renumbering = 0, true
      own[#own + 1] = session.query("lines", params, function(failure, result)
        messages.warn(failure and { failure } or result.warnings)
        place(its_entries, params.source, result and result.renumbering)
        one_less()
      end)
    end)
  end
  one_less()
end

local function give_up()
  for _, cancel in ipairs(cancels) do
    cancel()
  end
  cancels = {}
end

local function line_entries(result)
  return vim.tbl_map(function(row)
    local cost = figures.cost(row.sides, result.sides[1].unit)
    return entry_of(row, cost .. "  " .. figures.symbol(row))
  end, worth_listing(result.rows))
end

local function cause_entries(result)
  local entries, unit = {}, result.sides[1].unit
  messages.warn(vim.tbl_map(function(remark)
    return { message = remark }
  end, result.remarks))
  for _, cause in ipairs(vim.list_slice(result.causes, 1, config.quickfix_size)) do
    local amount = (cause.significant and "" or "~ ") .. figures.signed_amount(cause.change, unit)
    local proven = cause.proof and cause.proof.status == "proven" and ", proven" or ""
    entries[#entries + 1] = entry_of(cause, amount .. proven .. ": " .. cause.evidence)
    for _, spot in ipairs(cause.landed) do
      local text = ("-> %s in %s"):format(figures.signed_amount(spot.change, unit),
        figures.symbol(spot))
      entries[#entries + 1] = entry_of(spot, text)
    end
  end
  return entries
end

-- The list's title, and what to say if it is empty.
local function wording()
  if lists_causes then
    return "perfq: causes", "no cause found; " .. session.summary()
  elseif session.table_method() == "diff" then
    return "perfq: worst regressions", "no line got significantly slower"
  end
  return "perfq: hottest lines", "no samples"
end

local function make(done)
  local function take(failure, result)
    if failure then
      return messages.error(failure.message)
    end
    messages.warn(result.warnings)
    local entries = (lists_causes and cause_entries or line_entries)(result)
    place_all(entries, function()
      done({
        title = (wording()),
        items = vim.tbl_map(function(entry)
          return entry.item
        end, entries),
      })
    end)
  end
  give_up()
  lists_causes = lists_causes and session.table_method() == "diff"
  cancels[1] = lists_causes and session.explain(take)
    or session.query(session.table_method(), { sort = { "symbol", "srcline" } }, take, enough)
end

local function is_current()
  return list_id and vim.fn.getqflist({ id = 0 }).id == list_id
end

local function publish(list)
  vim.fn.setqflist({}, is_current() and "r" or " ", list)
  list_id = vim.fn.getqflist({ id = 0 }).id
  if to_open and #list.items == 0 then
    messages.info(select(2, wording()))
  elseif to_open and vim.fn.getcmdwintype() == "" then
    -- The user may have gone on typing, so the cursor stays where it is.
    local window = vim.api.nvim_get_current_win()
    vim.cmd("botright copen")
    vim.api.nvim_set_current_win(window)
  end
  to_open = false
end

function M.open()
  to_open, lists_causes = true, false
  make(publish)
end

-- While the recordings are being read, the list is left to update().
function M.open_causes()
  to_open, lists_causes = true, true
  if session.totals() then
    make(publish)
  end
end

-- Keeps up with the recordings, unless the user has gone on to another list.
function M.update()
  give_up()
  to_open = to_open and session.is_open()
  if session.totals() and (to_open or is_current()) then
    make(function(list)
      return (to_open or is_current()) and publish(list)
    end)
  end
end

return M
