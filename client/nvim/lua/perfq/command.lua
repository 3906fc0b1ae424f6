-- The words of :Perfq.
local messages = require("perfq.messages")
local path = require("perfq.path")
local perfq = require("perfq")

local M = {}

local function text(value)
  return value
end

local function names(value, earlier)
  return vim.list_extend(earlier or {}, vim.split(value, ",", { plain = true }))
end

local function sources(value)
  local folder = path.absolute(value)
  return vim.fn.isdirectory(folder) == 1 and folder or value
end

local function mapping(value, earlier)
  local from, to = value:match("^(.-)=(.*)$")
  return vim.list_extend(earlier or {}, { from and from .. "=" .. path.absolute(to) or value })
end

-- The options of perfq that make sense for lines, and how each becomes a parameter.
local OPTIONS = {
  after = sources,
  before = sources,
  benchmark = text,
  ["buildid-dir"] = path.absolute,
  comms = names,
  context = text,
  cpu = text,
  event = text,
  focus = text,
  ignore = text,
  kallsyms = path.absolute,
  match = text,
  ["source-map"] = mapping,
  symfs = path.absolute,
  time = text,
  vmlinux = path.absolute,
}

-- Splits at blanks that have no backslash before them. Quotes round a word are a shell habit.
local function split(line)
  local words = {}
  for word in line:gsub("\\ ", "\0"):gmatch("%S+") do
    words[#words + 1] = word:gsub("%z", " "):gsub("^(['\"])(.*)%1$", "%2")
  end
  return words
end

-- Returns the groups of files between each --vs and the parameters, or nil and the mistake.
local function parse(words)
  local groups, params = { {} }, {}
  while #words > 0 do
    local word = table.remove(words, 1)
    local name, equals, value = word:match("^%-%-([^=]*)(=?)(.*)$")
    if word == "--vs" then
      groups[#groups + 1] = {}
    elseif OPTIONS[name] then
      value = equals == "" and table.remove(words, 1) or value
      if value == "" then
        return nil, ("--%s needs a value"):format(name)
      end
      local key = name:gsub("-", "_")
      params[key] = OPTIONS[name](value, params[key])
    elseif word:sub(1, 1) == "-" then
      return nil, ("unknown option '%s'; see :help perfq-options"):format(word)
    else
      table.insert(groups[#groups], word)
    end
  end
  return groups, params
end

local function report(groups, params)
  if #groups > 1 then
    return messages.error("--vs is for :Perfq diff")
  end
  perfq.report(groups[1][1] and groups[1], params)
end

local function with_two_sides(action)
  return function(groups, params)
    local files = groups[1]
    if #groups == 2 and #files > 0 and #groups[2] > 0 then
      action(files, groups[2], params)
    elseif #groups == 1 and #files <= 2 then
      action(files[#files - 1], files[#files], params)
    else
      messages.error("a diff has two sides: OLD NEW, or A1 A2 --vs B1 B2")
    end
  end
end

local function with_files(action)
  return function(words)
    local groups, params = parse(words)
    if not groups then
      return messages.error(params)
    end
    action(groups, params)
  end
end

local function without_words(action)
  return function(words)
    if #words > 0 then
      return messages.error(("unexpected argument '%s'; see :help :Perfq"):format(words[1]))
    end
    action()
  end
end

local ACTIONS = {
  callers = without_words(perfq.callers),
  context = function(words)
    perfq.context(words[1] and table.concat(words, " "))
  end,
  diff = with_files(with_two_sides(perfq.diff)),
  explain = with_files(with_two_sides(perfq.explain)),
  messages = without_words(messages.show),
  off = without_words(perfq.off),
  quickfix = without_words(perfq.quickfix),
  refresh = without_words(perfq.refresh),
  report = with_files(report),
}

function M.run(line)
  local words = split(line)
  local name = table.remove(words, 1)
    or vim.fn.getftype("perf.data.old") ~= "" and "diff"
    or "report"
  messages.listen()
  if not ACTIONS[name] then
    return messages.error(("unknown action '%s'; see :help :Perfq"):format(name))
  end
  ACTIONS[name](words)
end

local function starting_with(lead, words, prefix)
  local found = {}
  for _, word in ipairs(words) do
    if vim.startswith(prefix .. word, lead) then
      found[#found + 1] = prefix .. word
    end
  end
  table.sort(found)
  return found
end

function M.complete(lead, line)
  local action = line:match("Perfq?%s+(%S+)%s")
  if not action then
    return starting_with(lead, vim.tbl_keys(ACTIONS), "")
  elseif action ~= "report" and action ~= "diff" and action ~= "explain" then
    return {}
  elseif lead:sub(1, 1) == "-" then
    return starting_with(lead, vim.list_extend({ "vs" }, vim.tbl_keys(OPTIONS)), "--")
  end
  return vim.tbl_map(function(file)
    return (file:gsub(" ", "\\ "))
  end, vim.fn.getcompletion(lead, "file"))
end

return M
