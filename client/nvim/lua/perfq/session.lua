-- What is shown: the recordings, the query's parameters, and their totals.
local figures = require("perfq.figures")
local messages = require("perfq.messages")
local path = require("perfq.path")
local rpc = require("perfq.rpc")
local watch = require("perfq.watch")

local M = {}

local SYMBOL_OPTIONS = { "symfs", "buildid_dir", "kallsyms", "vmlinux" }
local PAGE_ROWS = 1000

local current -- {params, redraw, cancel, totals, verdict}

function M.is_open()
  return current ~= nil
end

-- The totals of each side; nil until the recordings have been read.
function M.totals()
  return current and current.totals
end

function M.params()
  return current.params
end

function M.table_method()
  return #current.params.sides > 1 and "diff" or "report"
end

-- Calls `done(failure, result)` with the causes of the change; returns a function that cancels.
function M.explain(done)
  return rpc.request("explain", current.params, done)
end

-- Asks about the shown recordings. In `more`, false takes a parameter away. Joins the pages, until
-- `enough(rows)` if that is given. Calls `done(failure, result)`; returns a function that cancels.
function M.query(method, more, done, enough)
  local params = vim.tbl_extend("force", current.params, more)
  for name, value in pairs(more) do
    params[name] = value or nil
  end
  local cancel
  local function ask(whole)
    local page = { offset = whole and #whole.rows, limit = PAGE_ROWS }
    cancel = rpc.request(method, vim.tbl_extend("keep", params, page), function(failure, result)
      if failure then
        return done(failure)
      elseif whole and whole.snapshot ~= result.snapshot then
        return ask()
      elseif whole then
        vim.list_extend(whole.rows, result.rows)
      end
      whole = whole or result
      if #result.rows > 0 and #whole.rows < whole.count and not (enough and enough(whole.rows)) then
        return ask(whole)
      end
      done(nil, whole)
    end)
  end
  ask()
  return function()
    cancel()
  end
end

function M.summary()
  if not M.totals() then
    return ""
  end
  local context = current.params.context
  local verdict = current.verdict and current.verdict.outcome .. ": " or ""
  local totals = figures.totals(current.totals)
  return figures.plain(verdict .. totals .. (context and ", under " .. context or ""))
end

local function show(result)
  current.totals, current.verdict = result and result.sides, result and result.verdict
  current.redraw()
end

function M.refresh()
  local totals_only = { sort = { "dso" }, limit = 0 }
  current.cancel()
  current.cancel = M.query(M.table_method(), totals_only, function(failure, result)
    show(result)
    if failure then
      return messages.error(failure.message)
    end
    messages.info(M.summary())
    messages.warn(result.warnings)
  end)
end

-- Without a context, all callers count again.
function M.narrow(context)
  current.params.context = context
  M.refresh()
end

function M.close()
  local closed = current
  current = nil
  watch.stop()
  if closed then
    closed.redraw()
  end
end

-- `redraw` is called whenever what is on the screen no longer holds.
function M.open(sides, params, redraw)
  local watched = { files = {} }
  for _, name in ipairs(SYMBOL_OPTIONS) do
    params[name] = params[name] and path.absolute(params[name])
    watched[name] = params[name]
  end
  params.cwd = params.cwd or vim.fn.getcwd()
  params.sides = vim.tbl_map(function(side)
    local files = vim.tbl_map(path.absolute, type(side) == "table" and side or { side })
    vim.list_extend(watched.files, files)
    return { files = files }
  end, sides)
  current = { params = params, redraw = redraw, cancel = function() end }
  watch.start(watched, function(failure)
    if failure and failure.kind == "no-daemon" then
      return messages.error(failure.message)
    end
    M.refresh()
  end, M.refresh)
  messages.info("reading " .. table.concat(vim.tbl_map(path.name, watched.files), ", "))
  show(nil)
end

return M
