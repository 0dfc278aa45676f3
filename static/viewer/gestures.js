// The mouse, touch and keyboard of one pane.

const NOTCH = 40; // a wheel's click is more than this; a touchpad sends many smaller steps
export const ZOOM_STEP = 1.25;

export function listen(pane) {
  const { stage, viewer, view } = pane;

  const drags = {
    crosshair(event) {
      const snapped = pane.pointAt(event).map((mm, n) => viewer.axes[n].mm[viewer.axes[n].nearest(mm)]);
      viewer.moveTo(snapped.with(view.normal, viewer.point_mm[view.normal]));
    },
    window(event, dx, dy) {
      const { level, width } = viewer.window;
      viewer.change({
        window: {
          level: Math.min(Math.max(level + (dy * width) / 300, -1024), 4000),
          width: Math.min(Math.max(width * Math.exp(dx / 200), 10), 8000),
        },
      });
    },
    pan(event, dx, dy) {
      pane.camera.pan(dx, dy);
      pane.repaint();
    },
  };

  let drag = null;
  let last;
  stage.addEventListener("pointerdown", (event) => {
    if (!pane.shown) return;
    event.preventDefault();
    stage.focus({ preventScroll: true, focusVisible: false });
    stage.setPointerCapture(event.pointerId);
    drag = drags[event.shiftKey ? "pan" : [viewer.tool, "pan", "window"][event.button]];
    last = event;
    drag?.(event, 0, 0);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!pane.shown) return;
    drag?.(event, event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
    viewer.hover({ pane, event });
  });
  stage.addEventListener("lostpointercapture", () => (drag = null));
  stage.addEventListener("pointerleave", () => viewer.hover(null));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());

  let turned = 0;
  const onWheel = (event) => {
    event.preventDefault();
    const delta = event.deltaY * (event.deltaMode ? NOTCH : 1);
    if (event.ctrlKey || event.metaKey) {
      const { left, top } = stage.getBoundingClientRect();
      const factor = ZOOM_STEP ** Math.min(Math.max(-delta / 20, -1), 1);
      return pane.zoomBy(factor, event.clientX - left, event.clientY - top);
    }
    turned += delta;
    if (Math.abs(turned) < NOTCH) return;
    pane.scroll(-Math.sign(turned));
    turned = 0;
  };
  stage.addEventListener("wheel", onWheel, { passive: false });

  const keys = {
    ArrowUp: () => pane.scroll(1),
    ArrowRight: () => pane.scroll(1),
    ArrowDown: () => pane.scroll(-1),
    ArrowLeft: () => pane.scroll(-1),
    PageUp: () => pane.scroll(10),
    PageDown: () => pane.scroll(-10),
    Home: () => pane.goTo(pane.axis.first),
    End: () => pane.goTo(pane.axis.last),
    "+": () => pane.zoomBy(ZOOM_STEP),
    "=": () => pane.zoomBy(ZOOM_STEP),
    "-": () => pane.zoomBy(1 / ZOOM_STEP),
    0: () => pane.fit(),
  };
  stage.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });

  pane.slider.addEventListener("input", () => pane.goTo(pane.axis.mm[pane.slider.valueAsNumber]));
}
