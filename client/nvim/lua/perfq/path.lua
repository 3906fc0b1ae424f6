-- Paths. Vim's own expand() would run the backticks in a name.
local uv = vim.uv or vim.loop

local M = {}

function M.absolute(path)
  if path == "~" or path:sub(1, 2) == "~/" then
    return uv.os_homedir() .. path:sub(2)
  end
  return path:sub(1, 1) == "/" and path or vim.fn.getcwd():gsub("/$", "") .. "/" .. path
end

function M.folder(path)
  return path:match("^(.+)/[^/]*$") or "/"
end

function M.name(path)
  return path:match("[^/]*$")
end

return M
