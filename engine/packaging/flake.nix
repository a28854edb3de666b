{
  description = "Profiler for K proofs on the Haskell backend";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-25.05";

  outputs =
    { nixpkgs, ... }:
    let
      inherit (nixpkgs) lib;
      systems = [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ];

      package =
        pkgs:
        pkgs.stdenv.mkDerivation {
          pname = "kprof";
          version = lib.head (
            builtins.match ".*project\\(kprof VERSION ([0-9.]+).*" (lib.readFile ../../CMakeLists.txt)
          );
          src = ../..;
          nativeBuildInputs = with pkgs; [ cmake pkg-config ];
          buildInputs = with pkgs; [ lua5_4 cmark-gfm libarchive zstd zlib xxHash utf8proc ];
          # Nix builds lua-cjson as a module, which macOS cannot link against.
          cmakeFlags = [ "-DKPROF_CJSON_SOURCE=${pkgs.lua54Packages.lua-cjson.src}" ];
          meta.mainProgram = "kprof";
        };
    in
    {
      packages = lib.genAttrs systems (system: {
        default = package nixpkgs.legacyPackages.${system};
      });
    };
}
