#include "kernels/holo/scene.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::holo {

void render_view(const Scene& scene, Index view, const View<float>& picture) {
  ensure(picture.size() == Index{3} * scene.hogels.height * scene.hogels.width,
         "a picture must have a view's size");
  for_each(picture.device(), picture.size(), loops::RenderView{scene, view, picture.data()});
}

void add_refocused(const Scene& scene, Range views, float disparity, const View<float>& picture) {
  ensure(picture.size() == Index{3} * scene.hogels.height * scene.hogels.width,
         "a picture must have a view's size");
  for_each(picture.device(), picture.size(),
           loops::AddRefocused{scene, views, disparity, picture.data()});
}

}  // namespace ff::holo
