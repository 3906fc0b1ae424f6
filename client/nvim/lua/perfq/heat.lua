-- Keeps the heat of every visible buffer right, while it is edited too.
local config = require("perfq.config")
local messages = require("perfq.messages")
local paint = require("perfq.paint")
local session = require("perfq.session")
local source = require("perfq.source")
local uv = vim.uv or vim.loop

local M = {}

-- By buffer: {rows, cancel, timer}. A buffer's callbacks end when its entry is replaced.
local shown = {}

local function draw(buffer)
  if shown[buffer] and vim.api.nvim_buf_is_loaded(buffer) then
    paint.draw(buffer, shown[buffer].rows, session.totals())
  end
end

local function ask(buffer)
  local state, params = shown[buffer], source.of_buffer(buffer)
  if not params then
    return
  end
  state.cancel()
  state.cancel = session.query("lines", params, function(failure, result)
    state.rows = result and result.rows or {}
    state.unsampled = result and not result.sampled
    draw(buffer)
    if failure then
      messages.error(failure.message)
    elseif result.sampled then
      messages.warn(result.warnings)
    end
    vim.api.nvim_exec_autocmds("User", { pattern = "PerfqDrawn", modeline = false })
  end)
end

-- Until the daemon has answered: the lines after `first`, up to `last`, now end at `new_last`.
local function follow_edit(rows, first, last, new_last)
  local moved = false
  for _, row in ipairs(rows) do
    local key = row.line and "line" or "near"
    local line = row[key] or 0
    if line > last then
      row[key], moved = line + new_last - last, moved or new_last ~= last
    elseif line > first and last - first == 1 and new_last == last then
      row.edited, moved = true, true
    elseif line > first then
      row.line, row.near, moved = nil, nil, true
    end
  end
  return moved
end

local function forget(buffer)
  local state = shown[buffer]
  if state then
    shown[buffer] = nil
    state.cancel()
    state.timer:close()
  end
end

local function on_edit(buffer, state, first, last, new_last)
  state.cancel()
  state.timer:start(config.delay, 0, vim.schedule_wrap(function()
    if shown[buffer] == state then
      ask(buffer)
    end
  end))
  -- One command can edit thousands of lines, one by one.
  if follow_edit(state.rows, first, last, new_last) and not state.to_draw then
    state.to_draw = true
    vim.schedule(function()
      state.to_draw = false
      draw(buffer)
    end)
  end
end

local function show(buffer)
  if shown[buffer] or vim.bo[buffer].buftype ~= "" or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  local state = { rows = {}, cancel = function() end, timer = uv.new_timer() }
  local function edited(first, last, new_last)
    if shown[buffer] ~= state then
      return true
    elseif not state.unsampled then
      on_edit(buffer, state, first, last, new_last)
    end
  end
  shown[buffer] = state
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = function(_, _, _, first, last, new_last)
      return edited(first, last, new_last)
    end,
    on_reload = function()
      edited(0, math.huge, 0)
    end,
    on_detach = function()
      if shown[buffer] == state then
        forget(buffer)
      end
    end,
  })
  ask(buffer)
end

local function show_visible()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    show(vim.api.nvim_win_get_buf(window))
  end
end

local function follow_editor(group)
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on("ColorScheme", paint.define_colours)
  on("BufWinEnter", function(event)
    show(event.buf)
  end)
  on({ "BufFilePost", "BufReadPost" }, function(event)
    forget(event.buf)
    paint.clear(event.buf)
    show_visible()
  end)
end

-- Drops what is shown, and asks again if there are recordings to show.
function M.reset()
  local group = vim.api.nvim_create_augroup("perfq", { clear = true })
  for buffer in pairs(shown) do
    forget(buffer)
    paint.clear(buffer)
  end
  if session.totals() then
    paint.define_colours()
    follow_editor(group)
    show_visible()
  end
end

return M
