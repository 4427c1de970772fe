import { figure } from './markdown.js';

const PANEL = { width: 440, height: 200, label: 96, bars: 250 };
const ROW = 25;
const COLOURS = { host: '#0969da', floor: '#d0d7de' };

/** A panel of bars for each of `{ title, rows }`, two abreast. It has its own background, for dark pages. */
export function chartOf(panels) {
  const width = PANEL.width * Math.min(2, panels.length) + 20;
  const height = PANEL.height * Math.ceil(panels.length / 2) + 50;
  const title = 'Server CPU per request, in µs. Less is better.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    `<text x="20" y="28" font-size="16" font-weight="bold">${title}</text>`,
    ...panels.flatMap(panelOf),
    '</svg>\n',
  ].join('\n');
}

function panelOf({ title, rows }, index) {
  const measured = rows.filter(({ failure }) => !failure).sort((a, b) => a.cpu - b.cpu);
  const scale = PANEL.bars / measured.at(-1)?.cpu;
  const bars = [...measured, ...rows.filter(({ failure }) => failure)].flatMap((row, place) => {
    const y = 28 + place * ROW;
    const length = row.failure ? 0 : Math.max(1, Math.round(row.cpu * scale));
    const note = row.isExcused ? 'does not speak this revision' : 'failed';
    const weight = row.server === 'host' ? 'bold' : 'normal';
    return [
      `<text x="${PANEL.label - 8}" y="${y + 13}" text-anchor="end" font-weight="${weight}">${row.server === 'host' ? 'this host' : row.label}</text>`,
      `<rect x="${PANEL.label}" y="${y}" width="${length}" height="18" fill="${COLOURS[row.server] ?? '#8c959f'}"/>`,
      `<text x="${PANEL.label + length + 6}" y="${y + 13}" font-weight="${weight}">${row.failure ? note : figure(row.cpu)}</text>`,
    ];
  });
  return [
    `<g transform="translate(${20 + (index % 2) * PANEL.width} ${48 + Math.floor(index / 2) * PANEL.height})">`,
    `<text y="14" font-weight="bold">${title}</text>`,
    ...bars,
    '</g>',
  ];
}
