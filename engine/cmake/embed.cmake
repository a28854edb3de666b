# Writes the files named in LIST (paths under ROOT) into OUTPUT as the kp_assets array.
file(STRINGS "${LIST}" paths)
set(arrays "")
set(entries "")
set(number 0)
foreach(path IN LISTS paths)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char asset${number}[] = {${bytes}0};\n")
  string(APPEND entries
         "    {\"${path}\", {(const char *)asset${number}, sizeof asset${number} - 1}},\n")
  math(EXPR number "${number} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/assets.h\"\n\n${arrays}\n"
                       "const kp_asset kp_assets[] = {\n${entries}    {NULL, {NULL, 0}}};\n")
