-- A sliding window of batches, like the one a single node keeps: a batch of count/20+1 tokens opens
-- only when the last is used up and those of the last period leave room. Times are microseconds.
local count, period, want, fade = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local epoch, updated, recent, left, opened, sizes = now, now, 0, 0, {}, {}
local stored = redis.call('GET', KEYS[1])
if stored then
  epoch, updated, recent, left, opened, sizes = cmsgpack.unpack(stored)
end

-- If the server's clock was set back, the batches go back with it.
local setBack = math.max(0, updated - now)
local liveOpened, liveSizes, issued = {}, {}, 0
for i, at in ipairs(opened) do
  if now - (at - setBack) < period then
    table.insert(liveOpened, at - setBack)
    table.insert(liveSizes, sizes[i])
    issued = issued + sizes[i]
  end
end
if issued == 0 then
  left = 0
end

while left < want and issued < count do
  local size = math.min(count - issued, math.floor(count / 20) + 1)
  table.insert(liveOpened, now)
  table.insert(liveSizes, size)
  left, issued = left + size, issued + size
end
local tokens = math.min(want, left)
left = left - tokens
recent = recent * math.exp(-math.max(0, now - updated) / fade) + tokens

if tokens > 0 or setBack > 0 then
  redis.call('SET', KEYS[1], cmsgpack.pack(epoch, now, recent, left, liveOpened, liveSizes),
    'PX', math.ceil(period / 1000) + 5000)
end

local retryAfter = 0
if left == 0 and issued >= count then
  retryAfter = (liveOpened[1] or now) + period - now
end
return { tokens, retryAfter, math.floor(recent * 1000), epoch }
