"use strict";
(async () => {
  const plots = [...document.querySelectorAll(".plot")];
  const touch = matchMedia("(pointer: coarse)").matches;
  const config = {
    displaylogo: false,
    showSendToCloud: false,
    scrollZoom: false,
    modeBarButtonsToRemove: ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
    displayModeBar: matchMedia("(hover: hover)").matches && "hover",
  };

  // Draws a figure, or fits one that is drawn to the width that it now has.
  function draw(plot) {
    const width = plot.clientWidth;
    if (plot.layout) return plot.layout.width === width ? null : Plotly.relayout(plot, { width });
    const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
    // The page shows the title, and on a touch screen a drag must scroll.
    delete layout.title;
    Object.assign(layout, { width, margin: { ...layout.margin, t: 8 } });
    if (touch) (layout.scene ?? layout).dragmode = false;
    return Plotly.newPlot(plot, data, layout, config);
  }

  // Printing waits for nothing, so the page takes the paper's layout at once, whatever the screen's width.
  function setPrinting(printing) {
    document.body.classList.toggle("printing", printing);
    plots.forEach(draw);
  }
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  addEventListener("resize", () => plots.filter((plot) => plot.layout).forEach(draw));

  // One at a time, so that the text can be read and scrolled meanwhile.
  for (const plot of plots) {
    await new Promise((resume) => setTimeout(resume));
    await draw(plot);
  }
  document.body.dataset.drawn = plots.length;
})();
