#include "bind/kernel/packing.h"

#include "bind/common/frame.h"

#include <lauxlib.h>
#include <string.h>

// These are also in packed.lua.
enum { MOST_VALUES = 65536, MOST_CHOICES = 32 };
enum { INTEGER = 1, FLOAT = 2, BOOLEAN = 4, NIL = 8, TABLE = 16, CHOICE = 32 };
enum { NEXT = 1, ANY };
enum { BY_KEY, METATABLE, ADDRESS };

// Columns are numbered from 1, and 0 stands for none.
typedef struct {
  int32_t kinds, width, choices;
  int32_t items, first, length, probes;
  int32_t latest_field, field_words;
  int32_t previous_field, place, source; // of a field
} column;

typedef struct {
  lua_State *L;
  int description, choices; // stack indices
  const char *columns;
  bool is_single;
  int values, tables;
  kk_packed *packed;
} packer;

kk_element kk_float_word(double value, bool is_single) {
  const float single = (float)value;
  uint32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  return is_single ? (kk_element){.integer = bits} : (kk_element){.real = value};
}

kk_packed *kk_packed_at(lua_State *L, int index) {
  lua_rawgeti(L, index, 0);
  kk_packed *packed = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return packed;
}

static column column_at(const packer *p, int number) {
  column found;
  memcpy(&found, p->columns + (size_t)(number - 1) * sizeof found, sizeof found);
  return found;
}

// Gives the offset of so many new words.
static int64_t reserve(packer *p, size_t count) {
  enum { LEAST_ROOM = 32 };
  const size_t used = p->packed ? p->packed->count : 0;
  if (!p->packed || used + count > p->packed->room) {
    const size_t room = 2 * used + count + LEAST_ROOM;
    kk_packed *larger = kk_push_scratch(p->L, sizeof *larger + room * sizeof(kk_element));
    if (p->packed)
      memcpy(larger->words, p->packed->words, used * sizeof(kk_element));
    larger->room = room;
    p->packed = larger;
    lua_rawseti(p->L, p->choices, 0);
  }
  p->packed->count = used + count;
  return (int64_t)used;
}

// Numbers the value on top of the stack among its column's. Gives 0 if it is one too many.
static int choose(const packer *p, int number, int most) {
  for (int n = 1; n <= most; n++) {
    const lua_Integer key = (lua_Integer)number * MOST_CHOICES + n - 1;
    const bool is_free = lua_rawgeti(p->L, p->choices, key) == LUA_TNIL;
    const bool is_same = lua_rawequal(p->L, -1, -2);
    lua_pop(p->L, 1);
    if (is_free) {
      lua_pushvalue(p->L, -1);
      lua_rawseti(p->L, p->choices, key);
    }
    if (is_free || is_same)
      return n;
  }
  return 0;
}

// A kernel that tests for a missing item takes all outside the list to be nil.
static bool has_other_items(lua_State *L, int table, const column *own, lua_Integer length) {
  const int top = lua_gettop(L);
  bool found = lua_geti(L, table, length + 1) != LUA_TNIL ||
               (own->probes == ANY && luaL_getmetafield(L, table, "__index") != LUA_TNIL);
  lua_pushnil(L);
  while (!found && lua_next(L, table)) {
    lua_pop(L, 1);
    const lua_Integer index = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : -1;
    found = lua_type(L, -1) == LUA_TNUMBER && (index < own->first || index > length);
  }
  lua_settop(L, top);
  return found;
}

static int kind_on_top(lua_State *L, const column *own) {
  switch (lua_type(L, -1)) {
  case LUA_TNUMBER:
    return lua_isinteger(L, -1) ? INTEGER : FLOAT;
  case LUA_TBOOLEAN:
    return BOOLEAN;
  case LUA_TNIL:
    return NIL;
  case LUA_TTABLE:
    return own->source == METATABLE ? CHOICE : TABLE;
  default:
    return CHOICE;
  }
}

static void push_field(const packer *p, int table, int number, const column *field) {
  if (field->source == ADDRESS) {
    lua_pushinteger(p->L, (lua_Integer)(uintptr_t)lua_topointer(p->L, table));
  } else if (field->source == BY_KEY) {
    lua_rawgeti(p->L, p->description, number);
    lua_gettable(p->L, table);
  } else if (!lua_getmetatable(p->L, table)) {
    lua_pushnil(p->L);
  }
}

// These go no deeper than the kernel's own code does.
// NOLINTBEGIN(misc-no-recursion)
static bool pack_value(packer *p, int number, const column *own, int64_t at);

// Packs the table on top of the stack. Gives its offset, or 0 if it does not fit.
static int64_t pack_table(packer *p, const column *own) {
  lua_State *L = p->L;
  luaL_checkstack(L, LUA_MINSTACK, "a captured table is too deep");
  const int table = lua_gettop(L);
  const lua_Integer length = (lua_Integer)lua_rawlen(L, table);
  const column items = own->items ? column_at(p, own->items) : (column){0};
  const lua_Integer count = own->items ? length + 1 - own->first : 0;
  const bool has_item_0 = own->items && own->first == 1 && lua_rawgeti(L, table, 0) != LUA_TNIL;
  lua_settop(L, table);
  if (count > MOST_VALUES || has_item_0 || (own->length >= 0 && length != own->length) ||
      (own->probes && has_other_items(L, table, own, length)))
    return 0;
  const int64_t start =
      reserve(p, (size_t)(own->field_words + 1 + count * items.width)) + own->field_words;
  p->packed->words[start].integer = length;
  for (int number = own->latest_field; number;) {
    const column field = column_at(p, number);
    push_field(p, table, number, &field);
    if (!pack_value(p, number, &field, start - field.place))
      return 0;
    number = field.previous_field;
  }
  for (lua_Integer i = 0; i < count; i++) {
    lua_geti(L, table, own->first + i);
    if (!pack_value(p, own->items, &items, start + 1 + i * items.width))
      return 0;
  }
  return start;
}

// Pops the value.
static bool pack_value(packer *p, int number, const column *own, int64_t at) {
  enum { MOST_TABLES = 64 * MOST_VALUES };
  const int kind = kind_on_top(p->L, own);
  if (!(own->kinds & kind) ||
      (kind == TABLE ? ++p->tables > MOST_TABLES : ++p->values > MOST_VALUES))
    return false;
  kk_element word = {.integer =
                         kind == INTEGER ? lua_tointeger(p->L, -1) : lua_toboolean(p->L, -1)};
  if (kind == FLOAT)
    word = kk_float_word(lua_tonumber(p->L, -1), p->is_single);
  else if (kind >= TABLE)
    word.integer = kind == TABLE ? pack_table(p, own) : choose(p, number, own->choices);
  p->packed->words[at].integer = kind;
  p->packed->words[at + own->width - 1] = word;
  lua_pop(p->L, 1);
  return kind < TABLE || word.integer != 0;
}
// NOLINTEND(misc-no-recursion)

void kk_pack(lua_State *L, int table, bool is_single) {
  packer p = {L, lua_gettop(L), lua_gettop(L) + 1, .is_single = is_single};
  lua_rawgeti(L, p.description, 0);
  p.columns = lua_tostring(L, -1);
  lua_pop(L, 1);
  lua_newtable(L);
  const column root = column_at(&p, 1);
  lua_pushvalue(L, table);
  const bool fits = pack_value(&p, 1, &root, reserve(&p, 1));
  lua_settop(L, p.choices);
  if (!fits)
    lua_pushnil(L);
  lua_replace(L, p.description);
  lua_settop(L, p.description);
}
