// A slider shows the frame that was drawn for its setting. The last slider changes fastest.
const framesOf = new WeakMap();
addEventListener("input", ({ target }) => {
  const figure = target.closest(".drawn");
  if (!figure) return;
  if (!framesOf.has(figure)) framesOf.set(figure, JSON.parse(figure.querySelector("script").text));
  let place = 0;
  for (const slider of figure.querySelectorAll("input")) {
    const settings = JSON.parse(slider.dataset.settings);
    slider.nextElementSibling.value = slider.ariaValueText = settings[slider.value];
    place = place * settings.length + slider.valueAsNumber;
  }
  const { src, text } = framesOf.get(figure)[place];
  const image = figure.querySelector("img");
  if (src) Object.assign(image, { src, alt: text });
  image.style.opacity = src ? 1 : 0;
  image.nextElementSibling.textContent = src ? "" : text;
});
