-- Does the same mix of work in each of arg[1] rounds, so that its cost follows that number.
for _ = 1, tonumber(arg[1]) do
  local words, counts = {}, {}
  for n = 1, 3000 do
    words[n] = string.format("%x-%d", n * 7919 % 1009, n % 13)
  end
  table.sort(words)
  for word in table.concat(words, " "):gmatch("%x+") do
    counts[word] = (counts[word] or 0) + 1
  end
  assert(next(counts))
end
