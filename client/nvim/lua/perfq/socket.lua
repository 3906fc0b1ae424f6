-- Where the daemon listens, and whether to trust the place: the rules of proto/socket_path.c.
local config = require("perfq.config")
local path = require("perfq.path")
local uv = vim.uv or vim.loop

local M = {}

local LONGEST_PATH = 107
local OTHERS_WRITE, STICKY = 2, 512

local function has_bit(mode, bit)
  return math.floor(mode / bit) % 2 == 1
end

-- After `su`, the variable can name the folder of another user, or one that is gone.
local function own_runtime_folder()
  local folder = vim.env.XDG_RUNTIME_DIR
  local status = folder and folder:sub(1, 1) == "/" and uv.fs_stat(folder)
  return status and status.type == "directory" and status.uid == uv.getuid() and folder
end

local function choose()
  local chosen = config.socket or vim.env.PERFQ_SOCKET
  if chosen and chosen ~= "" then
    return { path = path.absolute(chosen) }
  end
  local runtime = own_runtime_folder()
  local folder = runtime and runtime:gsub("/$", "") .. "/perfq" or "/tmp/perfq-" .. uv.getuid()
  return { path = folder .. "/socket", is_default = true }
end

local function folder_problem(place)
  local folder = path.folder(place.path)
  -- Anybody can plant a link at a default place under /tmp.
  local status, reason, code = (place.is_default and uv.fs_lstat or uv.fs_stat)(folder)
  if not status then
    return code ~= "ENOENT" and "cannot examine the socket's folder: " .. reason
  elseif status.uid ~= uv.getuid() and (place.is_default or status.uid ~= 0) then
    return ("the socket's folder %s is owned by another user (uid %d)"):format(folder, status.uid)
  elseif status.type ~= "directory" then
    return folder .. " is not a folder"
  elseif has_bit(status.mode, OTHERS_WRITE) and not has_bit(status.mode, STICKY) then
    return "other users can write to the socket's folder " .. folder
  end
end

local function socket_problem(place)
  local link, target = uv.fs_lstat(place.path), uv.fs_stat(place.path)
  for _, status in pairs({ link, target }) do
    if status.uid ~= uv.getuid() then
      return ("the socket %s is owned by another user (uid %d)"):format(place.path, status.uid)
    end
  end
  place.exists = target ~= nil
  return target and target.type ~= "socket" and place.path .. " exists and is not a socket"
end

-- Returns {path, exists}, or nil and why not. Lua cannot ask who is at the other end, so connect
-- only if the socket `exists`: then it is the user's own, and nobody else can replace it.
function M.locate()
  local place = choose()
  local problem = #place.path > LONGEST_PATH and "the socket path is too long: " .. place.path
    or folder_problem(place)
    or socket_problem(place)
  if problem then
    return nil, problem .. "; choose another place with PERFQ_SOCKET"
  end
  return place
end

return M
