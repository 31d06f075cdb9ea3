// Helps on a narrow screen: marks what does not fit, enlarges figures, and closes the drawers.
function markWhatDoesNotFit() {
  for (const box of document.querySelectorAll("article :is(div.math, pre, .pst-scrollable-table-container)")) {
    const parts = [box, ...box.querySelectorAll("mjx-container")];
    box.classList.toggle("too-wide", parts.some((part) => part.scrollWidth > part.clientWidth + 2));
  }
  for (const figure of document.querySelectorAll(".drawn")) {
    const width = Math.min(figure.style.getPropertyValue("--width"), 800);
    figure.classList.toggle("shrunk", figure.clientWidth < 0.8 * width);
  }
}
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  markWhatDoesNotFit();
});
addEventListener("resize", markWhatDoesNotFit);
addEventListener("toggle", markWhatDoesNotFit, true);

addEventListener("click", ({ target }) => {
  if (target.matches(".shrunk img")) target.closest(".drawn").classList.toggle("enlarged");
  target.closest("dialog a[href]")?.closest("dialog").close();
});
