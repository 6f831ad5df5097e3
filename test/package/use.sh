#!/usr/bin/env bash
# Builds and runs project/ against this checkout, outside it.
# Usage: use.sh archive|fetch|subdirectory|include VERSION
set -euo pipefail
way=$1
version=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$root/test/package/project" "$scratch"
cd "$scratch"
export CMAKE_GENERATOR=Ninja

fail() {
  echo "FAILED: $*"
  exit 1
}

# Builds the project with these options, and tests that Tilework has added nothing of its own.
build_project() {
  cmake -S project -B build "$@"
  cmake --build build --parallel 1
  ctest --test-dir build --verbose --no-tests=error
  [[ $(ctest --test-dir build -N | grep 'Test  *#' | grep -vc ': outside\.') == 0 ]] || fail "Tilework added tests"
  cmake --install build --prefix "$scratch/own"
  [[ $(find own -type f) == own/share/outside/outside.cmake ]] || fail "the install has more: $(find own -type f)"
  grep -qF '"tilework::tilework"' own/share/outside/outside.cmake || fail "the export does not name tilework::tilework"
}

# Tests that find_package(tilework ARGUMENTS) fails, and names the cause.
refused() {
  mkdir -p asking
  printf 'cmake_minimum_required(VERSION 3.25)\nproject(asking NONE)\nfind_package(tilework %s)\n' "$1" >asking/CMakeLists.txt
  ! cmake --fresh -S asking -B asking/build -DCMAKE_PREFIX_PATH="$prefix" &>asking/log || fail "found tilework $1"
  grep -qF "$2" asking/log || fail "no \"$2\" in: $(cat asking/log)"
}

case $way in
  archive)
    cmake -S "$root" -B packing -DTILEWORK_BUILD_TOOLS=OFF -DTILEWORK_BUILD_TESTS=OFF
    cmake --install packing --prefix "$scratch/installed" >/dev/null
    cpack --config packing/CPackConfig.cmake
    tar xf "tilework-$version.tar.gz"
    prefix="$scratch/another place"
    mv "tilework-$version" "$prefix"
    diff -r installed "$prefix" || fail "the archive is not the install"
    diff -r "$root/include" "$prefix/include/tilework" || fail "the headers are not the checkout's"
    ! grep -rlF -e "$root/" -e "$scratch" -e /usr/ "$prefix/share" || fail "these files hold a path of this machine"
    [[ -z $(grep -rIL '' "$prefix") ]] || fail "the archive holds a binary"
    rm -r packing installed
    refused "99 REQUIRED" "version: $version"
    refused "REQUIRED COMPONENTS simulator" "There is no tilework::simulator here"
    build_project -DWAY=find_package -DWANTED_VERSION="$version" -DCMAKE_PREFIX_PATH="$prefix" -DEVERY_TARGET=ON
    ;;
  fetch)
    git init --quiet --bare --initial-branch=main repository.git
    git=(git -C "$root" --git-dir="$scratch/repository.git" --work-tree=. -c user.name=test -c user.email=)
    "${git[@]}" add CMakeLists.txt LICENSE cmake docs include test tools tutorials
    "${git[@]}" commit --quiet --no-gpg-sign --message "The working tree"
    build_project -DWAY=FetchContent -DSOURCE="file://$scratch/repository.git"
    [[ $(find build/_deps -mindepth 1 -maxdepth 1 ! -name 'tilework-*') == "" ]] || fail "Tilework fetched more"
    ;;
  subdirectory)
    build_project -DWAY=add_subdirectory -DSOURCE="$root"
    cmake build -DTILEWORK_INSTALL=ON
    cmake --install build --prefix "$scratch/both" >/dev/null
    ls both/include/tilework/tilework.hpp both/share/cmake/tilework/tilework-config.cmake
    ;;
  include)
    "${CXX:-g++}" -std=c++20 -I"$root/include" project/layouts.cpp -o layouts
    ./layouts
    ;;
  *) fail "$way is none of archive, fetch, subdirectory and include" ;;
esac
