// Each figure is drawn once, at a width that suits paper, and then scales with its frame.
for (const frame of document.querySelectorAll(".plot")) {
  const { data, layout } = JSON.parse(frame.querySelector("script").textContent);
  const room = frame.clientWidth;
  const width = Math.max(room, Number(frame.dataset.minWidth));
  const canvas = frame.appendChild(document.createElement("div"));
  const font = { color: "#1a1b1e", family: getComputedStyle(frame).fontFamily, size: 12 };
  void Plotly.newPlot(canvas, data, { ...layout, width, font }, { displayModeBar: false }).then(() => {
    frame.style.setProperty("--on-paper", Math.min(1, 690 / width));
    frame.dataset.drawn = "";
  });
}
