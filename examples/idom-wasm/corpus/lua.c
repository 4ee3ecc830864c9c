/* Runs a script of calls, tables, strings, closures and float arithmetic. */
#include "driver.h"
#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local shrink = " AS_TEXT(SHRINK) "\n"
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "mix(fib(32 - shrink // 2))\n"
    "local composite, primes = {}, 0\n"
    "for i = 1, 600000 // shrink do composite[i] = false end\n"
    "for i = 2, #composite do\n"
    "  if not composite[i] then\n"
    "    primes = primes + 1\n"
    "    for j = i * i, #composite, i do composite[j] = true end\n"
    "  end\n"
    "end\n"
    "mix(primes)\n"
    "local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end\n"
    "local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end\n"
    "for _ = 1, 50 // shrink do mix(size(tree(12))) end\n"
    "local words, seed = {}, 1\n"
    "for i = 1, 40000 // shrink do\n"
    "  seed = seed * 48271 % 2147483647\n"
    "  words[i] = string.format('%x', seed % 50021)\n"
    "end\n"
    "table.sort(words, function(a, b) return a > b end)\n"
    "local text, counts = table.concat(words, ' '), {}\n"
    "for word in text:gmatch('%w+') do counts[word] = (counts[word] or 0) + 1 end\n"
    "mix((text:gsub('%w+', counts)))\n"
    "local inside = 0\n"
    "for row = -100, 100, shrink do for column = -200, 50 do\n"
    "  local x, y, steps = 0.0, 0.0, 0\n"
    "  while steps < 60 and x * x + y * y < 4 do\n"
    "    x, y, steps = x * x - y * y + column / 100, 2 * x * y + row / 100, steps + 1\n"
    "  end\n"
    "  inside = inside + steps\n"
    "end end\n"
    "mix(inside)\n";

static int mix_argument(lua_State *lua) {
    size_t size;
    const char *text = luaL_tolstring(lua, 1, &size);
    mix_bytes(text, size);
    return 0;
}

int main(void) {
    lua_State *lua = luaL_newstate();
    REQUIRE(lua);
    luaL_requiref(lua, "_G", luaopen_base, 1);
    luaL_requiref(lua, "string", luaopen_string, 1);
    luaL_requiref(lua, "table", luaopen_table, 1);
    luaL_requiref(lua, "math", luaopen_math, 1);
    lua_register(lua, "mix", mix_argument);
    REQUIRE(luaL_dostring(lua, script) == LUA_OK);
    lua_close(lua);
    return report("lua");
}
