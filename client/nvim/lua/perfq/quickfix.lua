-- The hottest lines, or the worst regressions, as a quickfix list.
local config = require("perfq.config")
local figures = require("perfq.figures")
local messages = require("perfq.messages")
local session = require("perfq.session")
local source = require("perfq.source")

local M = {}

local list_id, to_open = nil, false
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
local function entry_of(row, unit)
  local text = figures.cost(row.sides, unit) .. "  " .. figures.symbol(row)
  local place = row.file and ("%s:%d"):format(row.file, row.line or 0) or row.dso or "no source"
  return {
    row = row,
    placed_text = figures.plain(text),
    item = { text = figures.plain(("%s (%s)"):format(text, place)) },
  }
end

-- Moves entries from the build's line numbers to the present ones.
local function place(entries, file, rows)
  local now = {}
  for _, row in ipairs(rows) do
    now[row.sides[#row.sides].line or 0] = row
  end
  for _, entry in ipairs(entries) do
    local row = now[entry.row.line] or { line = entry.row.line }
    local note = not row.line and " (deleted since)" or row.edited and " (edited since)" or ""
    entry.item = { filename = file, lnum = row.line or row.near, text = entry.placed_text .. note }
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
      own[#own + 1] = session.query("lines", params, function(failure, result)
        messages.warn(failure and { failure } or result.warnings)
        place(its_entries, params.source, result and result.rows or {})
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

local function make(done)
  local method = session.table_method()
  give_up()
  cancels[1] = session.query(method, { sort = { "symbol", "srcline" } }, function(failure, result)
    if failure then
      return messages.error(failure.message)
    end
    messages.warn(result.warnings)
    local entries = vim.tbl_map(function(row)
      return entry_of(row, result.sides[1].unit)
    end, worth_listing(result.rows))
    place_all(entries, function()
      done({
        title = method == "diff" and "perfq: worst regressions" or "perfq: hottest lines",
        items = vim.tbl_map(function(entry)
          return entry.item
        end, entries),
      })
    end)
  end, enough)
end

local function is_current()
  return list_id and vim.fn.getqflist({ id = 0 }).id == list_id
end

local function publish(list)
  vim.fn.setqflist({}, is_current() and "r" or " ", list)
  list_id = vim.fn.getqflist({ id = 0 }).id
  if to_open and #list.items == 0 then
    messages.info(session.table_method() == "diff" and "no line got significantly slower"
      or "no samples")
  elseif to_open and vim.fn.getcmdwintype() == "" then
    -- The user may have gone on typing, so the cursor stays where it is.
    local window = vim.api.nvim_get_current_win()
    vim.cmd("botright copen")
    vim.api.nvim_set_current_win(window)
  end
  to_open = false
end

function M.open()
  to_open = true
  make(publish)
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
