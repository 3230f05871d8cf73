"""Swaps tensors with NumPy or CuPy, in a Lua state of this process.

usage: dlpack_peer.py numpy|cupy
"""

import ctypes
import importlib
import sys

xp = importlib.import_module(sys.argv[1])
lua, api = ctypes.CDLL("liblua5.4.so.0", ctypes.RTLD_GLOBAL), ctypes.pythonapi
pointer, NAME, USED = ctypes.c_void_p, b"dltensor", b"used_dltensor"
lua.luaL_newstate.restype = lua.lua_touserdata.restype = api.PyCapsule_GetPointer.restype = pointer
lua.lua_tolstring.restype = ctypes.c_char_p
api.PyCapsule_New.restype = ctypes.py_object
state = pointer(lua.luaL_newstate())
lua.luaL_openlibs(state)

theirs = xp.arange(12, dtype="int32").reshape(3, 4).T[1:]
capsule = ctypes.py_object(theirs.__dlpack__())
lua.luaL_loadstring(
    state,
    b"""local kk = require "kokkos"
    local v = kk.from_dlpack(...)
    v[1][2] = -5
    return kk.to_dlpack((v * 0.5):transpose())""",
)
lua.lua_pushlightuserdata(state, pointer(api.PyCapsule_GetPointer(capsule, NAME)))
api.PyCapsule_SetName(capsule, USED)
if lua.lua_pcallk(state, 1, 1, 0, None, None):
    sys.exit(lua.lua_tolstring(state, -1, None))
tensor = pointer(lua.lua_touserdata(state, -1))
lua.lua_close(state)


class Ours:
    def __dlpack__(self, **_):
        return api.PyCapsule_New(tensor, NAME, None)

    def __dlpack_device__(self):
        return theirs.__dlpack_device__()


print(theirs[0].tolist(), xp.from_dlpack(Ours()).tolist())
