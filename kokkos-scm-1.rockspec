rockspec_format = "3.0"
package = "kokkos"
version = "scm-1"

-- `luarocks make` builds the folder that it runs in. docs/building.md shows how to name a clone here.
source = { url = "git+file:///usr/local/src/lua-kokkos", branch = "main" }

description = {
  summary = "Parallel arrays on CPUs and GPUs, built on Kokkos",
  license = "MIT",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "command",
  build_command = "scripts/setup",
  install_command = [[
    staged=$(mktemp -d) && cmake --install "${KK_BUILD_DIR:-build}" --prefix "$staged" --strip &&
    mkdir -p "$(BINDIR)" && cp "$staged/bin/kkrun" "$(BINDIR)" &&
    cp -r "$staged/lib/lua/5.4/." "$(LIBDIR)" && cp -r "$staged/share/lua/5.4/." "$(LUADIR)" &&
    cp -r "$staged/include" "$(PREFIX)" && rm -r "$staged"]],
  copy_directories = { "docs", "examples" },
}
