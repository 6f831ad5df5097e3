#include <layout/all.hpp>
#if defined(TILEWORK_PICTURES_LINKED)
#include <inspect/pictures.hpp>
#endif

using namespace tilework;

int main() try {
  auto const tiles = zipped_divide(make_layout(Shape<_6, _8>{}, LayoutRight{}), Shape<_3, _2>{});
#if defined(TILEWORK_PICTURES_LINKED)
  if (to_table(picture(tiles)).find("47") == std::string::npos) return 1;
#endif
  return tiles(1, 1) == 32 ? 0 : 1;
} catch (std::exception const& error) {
  std::puts(error.what());
  return 1;
}
