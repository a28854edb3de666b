/* A step of the build: embed OUTPUT ROOT PATH... writes the kp_assets array. Lua files get their
 * bytecode too, since compiling them would take longer than profiling a small log. */
#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int write_bytes(lua_State *L, const void *bytes, size_t size, void *out) {
    (void)L;
    for (size_t i = 0; i < size; i++) {
        fprintf(out, i % 32 == 31 ? "%d,\n" : "%d,", ((const unsigned char *)bytes)[i]);
    }
    return 0;
}

/* Leaves the file's content on the stack. */
static bool push_file(lua_State *L, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        return false;
    }
    luaL_Buffer content;
    luaL_buffinit(L, &content);
    for (size_t size = 1; size > 0;) {
        size = fread(luaL_prepbuffsize(&content, BUFSIZ), 1, BUFSIZ, file);
        luaL_addsize(&content, size);
    }
    luaL_pushresult(&content);
    bool whole = !ferror(file);
    return fclose(file) == 0 && whole;
}

static bool write_asset(lua_State *L, FILE *out, int number, const char *root, const char *path) {
    if (!push_file(L, lua_pushfstring(L, "%s/%s", root, path))) {
        perror(path);
        return false;
    }
    size_t size = 0;
    const char *text = lua_tolstring(L, -1, &size);
    fprintf(out, "static const unsigned char text%d[] = {", number);
    write_bytes(L, text, size, out);
    fprintf(out, "0};\nstatic const unsigned char code%d[] = {", number);
    const char *ending = strrchr(path, '.');
    if (ending && strcmp(ending, ".lua") == 0) {
        if (luaL_loadbufferx(L, text, size, lua_pushfstring(L, "@%s", path), "t") != LUA_OK) {
            fprintf(stderr, "%s\n", lua_tostring(L, -1));
            return false;
        }
        lua_dump(L, write_bytes, out, false);
    }
    fputs("0};\n", out);
    lua_settop(L, 0);
    return true;
}

static bool write_assets(lua_State *L, FILE *out, const char *root, int count, char **paths) {
    fputs("#include \"base/assets.h\"\n"
          "#define BYTES(array) {(const char *)array, sizeof array - 1}\n",
          out);
    for (int i = 0; i < count; i++) {
        if (!write_asset(L, out, i, root, paths[i])) {
            return false;
        }
    }
    fputs("const kp_asset kp_assets[] = {\n", out);
    for (int i = 0; i < count; i++) {
        fprintf(out, "{\"%s\", BYTES(text%d), BYTES(code%d)},\n", paths[i], i, i);
    }
    fputs("{NULL, {NULL, 0}, {NULL, 0}}};\n", out);
    return !ferror(out);
}

int main(int argc, char **argv) {
    FILE *out = argc >= 3 ? fopen(argv[1], "w") : NULL;
    if (!out) {
        fputs("usage: embed OUTPUT ROOT PATH..., where OUTPUT can be written\n", stderr);
        return 2;
    }
    lua_State *L = luaL_newstate();
    bool written = L && write_assets(L, out, argv[2], argc - 3, argv + 3);
    if (L) {
        lua_close(L);
    }
    if (fclose(out) != 0 || !written) {
        remove(argv[1]);
        return 1;
    }
    return 0;
}
