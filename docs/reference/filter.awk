# Shows Doxygen a header as a page of its room, summed up by the header's opening comment. Line numbers are kept.
function emit(text) { lines[FNR] = text }

# In prose, C is a matrix or the language, and must not link to the class of static values.
function prose(text,    parts, count, i, result) {
  count = split(text " ", parts, "`")
  for (i = 1; i <= count; ++i) {
    if (i % 2) while (match(parts[i], /[^%A-Za-z0-9_]C[^A-Za-z0-9_<]/))
      parts[i] = substr(parts[i], 1, RSTART) "%" substr(parts[i], RSTART + 1)
    result = result (i > 1 ? "`" : "") parts[i]
  }
  return result
}

FNR == 1 {
  path = FILENAME
  sub(/.*\/include\//, "", path)
  room = path ~ /\// ? substr(path, 1, index(path, "/") - 1) : "headers"
  page = path
  gsub(/[^a-z0-9]/, "_", page)
  enter = " /** @addtogroup " page "\\ilinebr @{ */ "
  leave = " /** @} */ "
}
!opened && sub(/^\/\/ ?/, "") { emit(prose($0)); next }
!opened { opened = 1; emit("*/" enter); next }

# Left out: `detail`, what is added to `std`, and names for the linker.
hidden_until != "" { if ($0 == hidden_until) hidden_until = ""; next }
/^namespace (.*::)?(detail|std)(::.*)? \{$/ { hidden_until = "}  // namespace " $2; hides = 1; next }
/^\/\/ Structured bindings/ { hidden_until = "};"; next }
/^extern "C" \{$/ { hidden_until = "}"; next }

# Headers are read as by a host compiler. To show both forms of `launch`, one is read as by nvcc, and the other keeps its
# namespace. Other inline namespaces are left out, because users do not spell them.
path == "algorithms/launch.hpp" { sub(/defined\(__CUDACC__\)/, "1") }
path == "simulator/simulator.hpp" { sub(/(inline )?namespace TILEWORK_TARGET/, "namespace on_cpu") }
/^inline namespace |^\}  \/\/ namespace (TILEWORK_TARGET|with_checks)/ { next }

# A page does not reach into a namespace, so it is entered again there.
/^namespace .* \{$/ { emit(leave $0 enter); next }
/^\}  \/\/ namespace / { emit(leave "}" enter); next }

/^#define TILEWORK_DETAIL_/ { hides = 1 }
/^([A-Za-z]|#define )/ && !/^#define TILEWORK_DETAIL_/ { declares = 1 }
/\/\/\/ @(code|endcode)/ { in_code = /@code/ }
(start = index($0, "///")) && !in_code { emit(substr($0, 1, start - 1) prose(substr($0, start))); next }
{ emit(code[FNR] = $0) }

END {
  # A header with nothing public gets no page, but others may expand its macros.
  if (hides && !declares) {
    for (line = 1; line <= FNR; ++line) print code[line]
    exit
  }
  printf "/** @file */ /** @defgroup %s %s\\ilinebr @ingroup %s\\ilinebr ", page, path, room
  for (line = 1; line <= FNR; ++line) print lines[line]
  print leave
}
