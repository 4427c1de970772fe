// A chart over time, with a legend that shows the values under the pointer.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import type { Timeline } from '../../../api/calls-types.js';
import type { Tone } from '../../components/index.js';
import { formatCompact, formatMinute } from '../../format.js';
import { useSignal } from '../../signal.js';
import { theme } from '../../theme.js';

const HEIGHT = 190;
const FONT = '11px system-ui, sans-serif';
const DAY_S = 86_400;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
);
const day = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });
const clock = new Intl.DateTimeFormat('en', { timeStyle: 'short', hourCycle: 'h23' });

export interface Series {
  readonly label: string;
  readonly field: 'calls' | 'failures' | 'p50Ms' | 'p95Ms';
  readonly tone: Exclude<Tone, 'neutral'>;
}

/** All but `timeline` and `summary` must stay the same. */
export interface ChartProps {
  readonly timeline: Timeline;
  /** What the chart shows, for someone who cannot see it. */
  readonly summary: string;
  readonly series: readonly Series[];
  readonly shape: 'bars' | 'lines';
  format(value: number): string;
  /** Someone dragged across this span. */
  onSelect(since: number, until: number): void;
}

/** A canvas cannot read a token, so an element resolves it. */
function colourOf(element: HTMLElement, token: string): string {
  element.style.color = `var(--${token})`;
  return getComputedStyle(element).color;
}

/** The points that have no neighbour, and so no line. */
function lonePoints(plot: uPlot, index: number): number[] {
  const values = [...(plot.data[index] ?? [])];
  return values.flatMap((value, at) =>
    value != null && values[at - 1] == null && values[at + 1] == null ? at : [],
  );
}

function optionsOf(
  box: HTMLElement,
  { series, shape, format, onSelect }: ChartProps,
  onHover: (index?: number) => void,
): uPlot.Options {
  const axis = { stroke: colourOf(box, 'muted'), font: FONT, ticks: { show: false } };
  const isBars = shape === 'bars';
  return {
    width: box.clientWidth,
    height: HEIGHT,
    // On the right, room for half a label, as the last tick may be at the very end.
    padding: [8, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: !isBars && undefined }, drag: { setScale: false } },
    scales: {
      // Room for half a bar at each end.
      x: {
        range: ({ data: [times] }, min, max) => [
          min - (max - min) / times.length,
          max + (max - min) / times.length,
        ],
      },
      y: { range: (_, _min, max) => [0, Math.max(max * 1.1, isBars ? 4 : 1)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 64,
        grid: { show: false },
        values: (_, ticks, _axis, _space, step) =>
          ticks.map((tick) => (step < DAY_S ? clock : day).format(tick * 1000)),
      },
      {
        ...axis,
        size: isBars ? 40 : 56,
        space: 36,
        grid: { stroke: colourOf(box, 'border'), width: 1 },
        ...(isBars && { incrs: WHOLE_STEPS }),
        values: (_, ticks) => ticks.map(isBars ? formatCompact : format),
      },
    ],
    series: [
      {},
      ...series.map(({ tone }): uPlot.Series => {
        const colour = colourOf(box, `chart-${tone}`);
        return isBars
          ? {
              fill: colour,
              width: 0,
              paths: uPlot.paths.bars?.({ size: [0.72, 24] }),
              points: { show: false },
            }
          : {
              stroke: colour,
              width: 1.5,
              points: { show: false, filter: lonePoints, size: 5, fill: colour },
            };
      }),
    ],
    hooks: {
      setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 4) onSelect(plot.posToVal(left, 'x') * 1000, plot.posToVal(left + width, 'x') * 1000);
        },
      ],
    },
  };
}

export function Chart(props: ChartProps): VNode {
  const { timeline, summary, series, format } = props;
  const { points, stepMs, total } = timeline;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [hovered, setHovered] = useState<number>();
  const colours = useSignal(theme);

  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    const made = new uPlot(optionsOf(element, props, setHovered), undefined, element);
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [colours]);

  useLayoutEffect(() => {
    const middles = points.map(({ time }) => (time + stepMs / 2) / 1000);
    plot.current?.setData([middles, ...series.map(({ field }) => points.map((point) => point[field]))]);
  }, [points, colours]);

  const point = hovered === undefined ? undefined : points[hovered];
  return (
    <figure class="chart">
      <figcaption class="row small">
        {series.map(({ label, field, tone }) => {
          const value = (point ?? total)[field];
          return (
            <span key={field} class="chart-key" data-colour={tone}>
              {label} <strong>{value === null ? '–' : format(value)}</strong>
            </span>
          );
        })}
        <span class="chart-when muted">{point && formatMinute(point.time)}</span>
      </figcaption>
      <div ref={box} class="chart-plot" role="img" aria-label={summary} />
    </figure>
  );
}
