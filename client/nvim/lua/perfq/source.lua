-- The present text of source files, by which the daemon moves its rows to where the lines are now.
local path = require("perfq.path")
local uv = vim.uv or vim.loop

local M = {}

local MOST_BYTES = 16 * 1024 * 1024

-- With `children`, a line's change includes what it calls.
local function params_for(file, text)
  return { source = file, text = text:gsub("%z", " "), children = true, callers = 0 }
end

-- Returns the parameters of `lines` for a buffer; nil if it holds no source file.
function M.of_buffer(buffer)
  local name, options = vim.api.nvim_buf_get_name(buffer), vim.bo[buffer]
  if options.buftype ~= "" or name:sub(1, 1) ~= "/" then
    return nil
  elseif vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) > MOST_BYTES then
    return nil
  end
  local ending = options.fileformat == "dos" and "\r\n" or "\n"
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), ending) .. ending
  return params_for(name, text)
end

local function loaded_buffer(file)
  local real = uv.fs_realpath(file)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local name = vim.api.nvim_buf_get_name(buffer)
    if vim.api.nvim_buf_is_loaded(buffer) and uv.fs_realpath(name) == real then
      return buffer
    end
  end
end

local function read(file, size, done)
  uv.fs_open(file, "r", 0, function(_, descriptor)
    if not descriptor then
      return done(nil)
    end
    uv.fs_read(descriptor, size, 0, function(_, text)
      uv.fs_close(descriptor, function()
        done(text)
      end)
    end)
  end)
end

local function of_file(file, done)
  uv.fs_stat(file, vim.schedule_wrap(function(_, status)
    if not status or status.type ~= "file" or status.size > MOST_BYTES then
      return done(nil)
    end
    local buffer = loaded_buffer(file)
    if buffer then
      return done(M.of_buffer(buffer))
    end
    read(file, status.size, vim.schedule_wrap(function(text)
      done(text and params_for(file, text))
    end))
  end))
end

-- With a folder of sources, the longest end of the recorded path that is in it comes first.
local function places(file, folder)
  local found = {}
  if folder and folder:sub(1, 1) == "/" then
    for start in ("/" .. file):gmatch("/()[^/]") do
      found[#found + 1] = folder .. "/" .. file:sub(start - 1)
    end
  end
  return vim.list_extend(found, { path.absolute(file) })
end

-- Calls `done` later with the same for a recorded file, from its buffer if it has one; with nil if
-- the file cannot be read. `after` is the query's parameter.
function M.of_recorded(file, after, done)
  local untried = places(file, after)
  local function try(params)
    if params or #untried == 0 then
      return done(params)
    end
    of_file(table.remove(untried, 1), try)
  end
  try()
end

return M
