std = "lua54"
max_line_length = 120
exclude_files = { "build*/", "**/node_modules/" }
files["tests"] = { std = "+busted" }
files["**/*_spec.lua"] = { std = "+busted" }
