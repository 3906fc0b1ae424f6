-- What users call. See :help perfq-lua.
local config = require("perfq.config")
local heat = require("perfq.heat")
local messages = require("perfq.messages")
local quickfix = require("perfq.quickfix")
local session = require("perfq.session")

local M = {}

function M.setup(settings)
  for name, value in pairs(settings or {}) do
    if config[name] == nil then
      messages.error(("setup() has no setting '%s'; see :help perfq-setup"):format(name))
    else
      config[name] = value
    end
  end
end

local function redraw()
  heat.reset()
  quickfix.update()
  vim.cmd("redrawstatus!")
  vim.api.nvim_exec_autocmds("User", { pattern = "PerfqChanged", modeline = false })
end

-- A side is a path, or a list of the paths of several runs.
local function open(sides, params)
  messages.clear()
  session.open(sides, vim.tbl_extend("force", config.params, params or {}), redraw)
end

function M.report(files, params)
  open({ files or "perf.data" }, params)
end

function M.diff(old, new, params)
  open({ old or "perf.data.old", new or "perf.data" }, params)
end

-- Without arguments, explains the diff that is shown, if there is one.
function M.explain(old, new, params)
  local is_comparing = session.is_open() and session.table_method() == "diff"
  if old or new or next(params or {}) or not is_comparing then
    M.diff(old, new, params)
  end
  quickfix.open_causes()
end

local function once_open(action)
  return function(...)
    if not session.is_open() then
      return messages.error("no recording is shown; begin with :Perfq report or :Perfq diff")
    end
    messages.listen()
    action(...)
  end
end

M.quickfix = once_open(quickfix.open)
M.callers = once_open(require("perfq.callers").choose)
M.context = once_open(session.narrow)
M.refresh = once_open(session.refresh)
M.off = session.close
M.status = session.summary

return M
