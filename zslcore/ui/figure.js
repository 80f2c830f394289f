// Draws a Plotly figure in place. Streamlit's own chart starts afresh whenever its figure changes, which is slow and
// loses the visitor's zoom, and it reports no click in three dimensions or beside a lasso.

const INK = "#000037"; // plots.theme.OUTLINE
const STILL_PIXELS = 4; // a pointer that moves less between press and release has clicked

function plotly(address) {
  window.zslPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.zslPlotly;
}

// The page's fonts and colours, light or dark.
function template(element) {
  const token = (name) => getComputedStyle(element).getPropertyValue(`--st-${name}`).trim();
  const ink = token("text-color");
  const font = { family: token("font"), size: 12, color: `${ink}b3` };
  const axis = { title: { font: { size: 13 }, standoff: 10 }, ticklabelstandoff: 4, automargin: true };
  const layout = {
    font,
    legend: { font: { color: ink } },
    hoverlabel: { bgcolor: token("background-color"), bordercolor: token("border-color"), font: { ...font, color: ink } },
    xaxis: { ...axis, showgrid: false, zeroline: false },
    yaxis: axis,
  };
  return { ink, layout, paper: token("background-color") };
}

function listen(plot) {
  const report = (points = []) =>
    points.length && plot.report(points.map((p) => [p.curveNumber, p.pointNumber, p.customdata ?? null]));
  const solid = () => plot.data.some((trace) => trace.type === "scatter3d");
  plot.on("plotly_selected", (event) => report(event?.points));
  plot.on("plotly_click", (event) => solid() || report(event.points));

  // In three dimensions Plotly calls every press a click, even one that turns the figure.
  let hovered, pressed;
  plot.on("plotly_hover", (event) => (hovered = event.points));
  plot.on("plotly_unhover", () => (hovered = undefined));
  plot.addEventListener("pointerdown", (event) => (pressed = { event, points: hovered }), true);
  plot.addEventListener("pointerup", (event) => {
    const moved = pressed && Math.hypot(event.x - pressed.event.x, event.y - pressed.event.y);
    if (solid() && moved < STILL_PIXELS) report(pressed.points ?? hovered);
  }, true);
}

function fullscreen(Plotly, frame) {
  const click = () => (document.fullscreenElement ? document.exitFullscreen() : frame.requestFullscreen());
  return { name: "Fullscreen", title: "Fullscreen", icon: Plotly.Icons.autoscale, click };
}

async function draw(frame, data) {
  const Plotly = await plotly(data.library);
  const plot = frame.firstChild;
  if (frame.latest !== data || !frame.isConnected) return;
  const look = template(frame);
  const figure = JSON.parse(data.figure.replaceAll(INK, look.ink));
  // Given a config again, even an equal one, Plotly would start afresh.
  const wanted = JSON.stringify([data.config, data.tools]);
  const buttons = [[...data.tools, fullscreen(Plotly, frame)]];
  const config = wanted === frame.configured ? undefined : { ...data.config, modeBarButtons: buttons };
  frame.configured = wanted;
  const size = () => ({ width: Math.max(frame.clientWidth, 50), height: Math.max(frame.clientHeight, 50) });
  // The page shows what was selected, so Plotly's own selection ends with each new figure.
  const fresh = { template: { layout: look.layout }, selectionrevision: performance.now() };
  frame.style.setProperty("--paper", look.paper);

  const first = !plot.data;
  if (plot._transitionData?._frameQueue?.length) await Plotly.animate(plot, [], { mode: "immediate" });
  await Plotly.react(plot, { ...figure, layout: { ...figure.layout, ...fresh, ...size() }, config });
  if (first) {
    listen(plot);
    frame.watcher = new ResizeObserver(() => {
      const { width, height } = size();
      if (frame.clientWidth && (width !== plot.layout.width || height !== plot.layout.height)) {
        Plotly.relayout(plot, { width, height });
      }
    });
    frame.watcher.observe(frame);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  let frame = parentElement.querySelector(".zsl-figure");
  if (!frame) {
    frame = Object.assign(document.createElement("div"), { className: "zsl-figure", role: "figure" });
    frame.append(document.createElement("div"));
    parentElement.append(frame);
  }
  frame.ariaLabel = data.alt;
  frame.ariaBusy = true;
  frame.latest = data;
  frame.firstChild.report = (points) => data.clickable && setTriggerValue("points", points);
  frame.queue = Promise.resolve(frame.queue)
    .then(() => draw(frame, data))
    .catch(console.error)
    .then(() => (frame.ariaBusy = frame.latest !== data));
  return () => {
    frame.watcher?.disconnect();
    window.Plotly?.purge(frame.firstChild);
  };
}
