// Each figure is drawn once, to fit its frame, and is scaled down on paper.
const PAPER_WIDTH = 690;
const PAPER_HEIGHT = 930;
for (const frame of document.querySelectorAll(".plot")) {
  const chart = JSON.parse(frame.querySelector("script").textContent);
  const room = frame.clientWidth;
  const narrow = room < chart.min_width ? chart.narrow : null;
  const width = Math.max(room, (narrow ?? chart).min_width);
  const data = chart.figure.data.map((trace) => ({ ...trace, ...narrow?.trace }));
  const font = { color: "#1a1b1e", family: getComputedStyle(frame).fontFamily, size: 12 };
  const layout = { ...chart.figure.layout, ...narrow?.layout, width, font };
  frame.toggleAttribute("data-narrow", Boolean(narrow));
  frame.onscroll = () => frame.style.setProperty("--scrolled", `${frame.scrollLeft}px`);
  const canvas = frame.appendChild(document.createElement("div"));
  void Plotly.newPlot(canvas, data, layout, { displayModeBar: false }).then(() => {
    frame.style.setProperty("--on-paper", Math.min(1, PAPER_WIDTH / width));
    frame.dataset.drawn = "";
  });
}

addEventListener("beforeprint", () => {
  const page = document.querySelector(".first-page");
  page.classList.add("as-on-paper");
  page.style.setProperty("--to-one-sheet", 1);
  const scale = Math.min(1, PAPER_HEIGHT / page.offsetHeight);
  page.classList.remove("as-on-paper");
  page.style.setProperty("--to-one-sheet", scale);
});
