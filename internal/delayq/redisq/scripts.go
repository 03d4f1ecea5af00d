package redisq

// Scripts go out whole, by EVAL: they are short, and go-redis does not reload a flushed one inside a pipeline.
// Each writes with ZREM first, because a full Redis refuses a script that starts by adding,
// and sends members in slices, because Lua's unpack fails at 8,000 values.

const leaseScript = `
-- KEYS[1]: a shard. ARGV: lowest score, now, limit, lease score, longest member.
-- Returns member, score, ... for those now leased, then the lowest score left ('' if there is none).
-- Longer members are dropped here, as sending them could outlast the caller's timeout.
-- If its reply is lost, the members come back when the lease ends.
local function head()
	return redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or ''
end
local first = head()
if first == '' or first == 'inf' or first ~= '-inf' and tonumber(first) > tonumber(ARGV[2]) then
	return {first} -- Hosted servers bill each command, so an idle look takes just one.
end
local due = redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], ARGV[2], 'WITHSCORES', 'LIMIT', 0, ARGV[3])
redis.call('ZREM', KEYS[1], due[1])
local reply, leased = {}, {}
for i = 1, #due, 2 do
	if #due[i] > tonumber(ARGV[5]) then
		redis.call('ZREM', KEYS[1], due[i])
	else
		local n = #reply
		reply[n + 1], reply[n + 2] = due[i], due[i + 1]
		leased[n + 1], leased[n + 2] = ARGV[4], due[i]
	end
end
for i = 1, #leased, 2000 do
	redis.call('ZADD', KEYS[1], unpack(leased, i, math.min(i + 1999, #leased)))
end
reply[#reply + 1] = head()
return reply
`

const settleScript = `
-- KEYS[1]: a shard. ARGV: lease score, then member, next due time ('0' if finished), ...
-- Returns how many members were still under the lease; a second run finds none.
local leased = {}
for _, member in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], ARGV[1])) do
	leased[member] = true
end
local settled, again = {}, {}
for i = 2, #ARGV, 2 do
	if leased[ARGV[i]] then
		settled[#settled + 1] = ARGV[i]
		if ARGV[i + 1] ~= '0' then
			again[#again + 1] = ARGV[i + 1]
			again[#again + 1] = ARGV[i]
		end
	end
end
for i = 1, #settled, 2000 do
	redis.call('ZREM', KEYS[1], unpack(settled, i, math.min(i + 1999, #settled)))
end
for i = 1, #again, 2000 do
	redis.call('ZADD', KEYS[1], unpack(again, i, math.min(i + 1999, #again)))
end
return #settled
`

const headScript = `
-- KEYS[1]: a shard. ARGV: lowest score.
-- Returns the first score from there ('' if there is none) without its member, which may be huge.
return redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or ''
`

const removeUnchangedScript = `
-- KEYS[1]: a shard. ARGV: member, score, ... Removes those that still have that score. Returns 0.
for i = 1, #ARGV, 2 do
	if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[i]) or '') == tonumber(ARGV[i + 1]) then
		redis.call('ZREM', KEYS[1], ARGV[i])
	end
end
return 0
`
