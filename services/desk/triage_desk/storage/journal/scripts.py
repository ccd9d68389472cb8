"""The Lua that keeps a change and its journal entry together.

Each script's first two keys are the journal's state and its queue of unpublished entries.
The state is a hash:

    id, number   the latest entry
    published    the number of the latest entry that the topic is known to hold
    offset       how much of the topic has been compared with this Redis
    copied_at    when the latest checkpoint ended
    behind       set from when Redis is found to lack changes until it has been rebuilt
"""

BEHIND = (
    "Redis has lost data, or was restored from a backup, so nothing is filed, sent or paid. "
    "Run `triage rebuild`."
)

_COMMON = f"""
local function refusal() return redis.error_reply('BEHIND {BEHIND}') end
local function state(field) return tonumber(redis.call('HGET', KEYS[1], field) or 0) end
local function enqueue(id, kind, commands)
  local previous = redis.call('HGET', KEYS[1], 'id') or '-'
  local number = redis.call('HINCRBY', KEYS[1], 'number', 1)
  redis.call('HSET', KEYS[1], 'id', id)
  local entry = {{id, number, previous, kind, cmsgpack.pack(commands)}}
  redis.call('RPUSH', KEYS[2], table.concat(entry, ' '))
end
if redis.call('HEXISTS', KEYS[1], 'behind') == 1 then return refusal() end
"""

# Further KEYS: a marker, the keys that were read, then each command's key. ARGV: the entry's id,
# how many commands are journaled, how many keys were read, their SHA-1s, then for each command
# its name, how many arguments it has, and those.
# The marker makes a commit that the client repeats harmless. A full Redis refuses a script's first
# write or none, so a change is never half made, and one that starts by deleting can make room.
COMMIT = (
    _COMMON
    + """
if redis.call('EXISTS', KEYS[3]) == 1 then return 1 end
local journaled, reads = tonumber(ARGV[2]), tonumber(ARGV[3])
for i = 4, reads + 3 do
  if redis.sha1hex(redis.call('GET', KEYS[i]) or '') ~= ARGV[i] then return 0 end
end
local at, commands = reads + 4, {}
for i = reads + 4, #KEYS do
  local last = at + 1 + tonumber(ARGV[at + 1])
  local command = {ARGV[at], KEYS[i], unpack(ARGV, at + 2, last)}
  redis.call(unpack(command))
  if #commands < journaled then commands[#commands + 1] = command end
  at = last + 1
end
if journaled > 0 then enqueue(ARGV[1], 'change', commands) end
redis.call('SET', KEYS[3], 1, 'EX', 120)
return 1
"""
)

# Further KEYS: those to copy. ARGV: the entry's id and kind. A key that expires is left out.
COPY = (
    _COMMON
    + """
local commands = {}
for i = 3, #KEYS do
  if redis.call('TTL', KEYS[i]) == -1 then
    commands[#commands + 1] = {'RESTORE', KEYS[i], '0', redis.call('DUMP', KEYS[i]), 'REPLACE'}
  end
end
enqueue(ARGV[1], ARGV[2], commands)
return 1
"""
)

# ARGV: a range of the topic's offsets, then the number and id of each entry in that range.
# Each must be a copy of a published entry, or the next in the queue. Any other was written from
# a Redis that knew more than this one. Returns 0 if the offsets before the range are unchecked.
CONFIRM = (
    _COMMON
    + """
local offset, published = state('offset'), state('published')
if offset < tonumber(ARGV[1]) then return 0 end
for i = 3, #ARGV, 2 do
  if tonumber(ARGV[i]) > published then
    local id = ARGV[i + 1] .. ' '
    if string.sub(redis.call('LINDEX', KEYS[2], 0) or '', 1, #id) ~= id then
      redis.call('HSET', KEYS[1], 'behind', 1)
      return refusal()
    end
    redis.call('LPOP', KEYS[2])
    published = published + 1
  end
end
redis.call('HSET', KEYS[1], 'published', published, 'offset', math.max(offset, tonumber(ARGV[2])))
return 1
"""
)

# The topic has lost its end, and needs a new checkpoint. ARGV: the old offset, and the new.
REWIND = (
    _COMMON
    + """
if state('offset') == tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'offset', ARGV[2])
  redis.call('HDEL', KEYS[1], 'copied_at')
end
return 1
"""
)

# The scripts of a rebuild start with its token, and stop if another rebuild has taken over.
_REBUILDING = """
if redis.call('HGET', KEYS[1], 'behind') ~= ARGV[1] then return 0 end
"""

# Further KEYS: those to delete.
DELETE = (
    _REBUILDING
    + """
for i = 2, #KEYS do redis.call('UNLINK', KEYS[i]) end
return 1
"""
)

# Further ARGV: each entry's number and commands. The keys in them share the state's hash tag.
REPLAY = (
    _REBUILDING
    + """
for i = 2, #ARGV, 2 do
  if tonumber(ARGV[i]) > tonumber(redis.call('HGET', KEYS[1], 'number')) then
    for _, command in ipairs(cmsgpack.unpack(ARGV[i + 1])) do redis.call(unpack(command)) end
    redis.call('HSET', KEYS[1], 'number', ARGV[i])
  end
end
return 1
"""
)

# Further ARGV: the latest entry's id and number, and the topic's end.
RESUME = (
    _REBUILDING
    + """
redis.call('DEL', KEYS[1], KEYS[2])
redis.call('HSET', KEYS[1], 'id', ARGV[2], 'number', ARGV[3], 'published', ARGV[3])
redis.call('HSET', KEYS[1], 'offset', ARGV[4])
return 1
"""
)
