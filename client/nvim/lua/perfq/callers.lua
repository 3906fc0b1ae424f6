-- Lists who calls the line under the cursor, and narrows the heat to the one that is chosen.
local figures = require("perfq.figures")
local messages = require("perfq.messages")
local session = require("perfq.session")
local source = require("perfq.source")

local M = {}

local MOST_CALLERS = 20
local EVERY_CALLER = {}

local cancel = function() end

local function offer(row, unit)
  local more = (row.caller_count or 0) > #row.callers and ", the hottest of " .. row.caller_count
  vim.ui.select(vim.list_extend(row.callers, { EVERY_CALLER }), {
    prompt = ("Callers of line %d%s. Narrow the heat to:"):format(row.line, more or ""),
    kind = "perfq",
    format_item = function(caller)
      if caller == EVERY_CALLER then
        return "all callers"
      end
      return figures.plain(figures.cost(caller.sides, unit) .. "  " .. figures.symbol(caller))
    end,
  }, function(caller)
    if caller and session.is_open() then
      session.narrow(caller.context)
    end
  end)
end

local function answer(result, line)
  for _, row in ipairs(result.rows) do
    if row.line == line and row.callers and #row.callers > 0 then
      return offer(row, result.sides[1].unit)
    elseif row.line == line and result.stacks then
      return messages.error(("no caller of line %d was recorded"):format(line))
    elseif row.line == line then
      return messages.error("the recording has no call stacks; record with perf record -g")
    end
  end
  messages.error(("line %d has no samples"):format(line))
end

function M.choose()
  local buffer, line = vim.api.nvim_get_current_buf(), vim.fn.line(".")
  local params, version = source.of_buffer(buffer), vim.b.changedtick
  if not params then
    return messages.error("this buffer holds no source file")
  end
  -- Without the present context, so that the user can go from one caller to another.
  params.callers, params.context = MOST_CALLERS, false
  cancel()
  cancel = session.query("lines", params, function(failure, result)
    if failure then
      messages.error(failure.message)
    elseif vim.api.nvim_get_current_buf() == buffer and vim.b.changedtick == version then
      -- The choice may wait for a key, which must not hold up other replies.
      vim.schedule(function()
        answer(result, line)
      end)
    end
  end)
end

return M
