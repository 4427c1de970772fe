// Keeps a list that is polled from moving under someone who reads it.
import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { CallList } from '../../../api/calls-types.js';

/** How long after the pointer moves over the list it is taken to be aiming at a row. */
const AIMING_MS = 2500;

export interface LiveList {
  readonly list: CallList;
  /** How many newer rows are held back. */
  readonly waiting: number;
  showNewest(): void;
}

/** Follows `newest`, except while `isPaused` or while someone has scrolled, selected or pointed in `box`. */
export function useLiveList(
  newest: CallList,
  box: RefObject<HTMLElement | null>,
  isPaused: boolean,
): LiveList {
  const shown = useRef(newest);
  const pointedAt = useRef(Number.NEGATIVE_INFINITY);
  const [, redraw] = useState({});

  useEffect(() => {
    const element = box.current;
    const note = ({ type }: Event) => {
      pointedAt.current = type === 'pointermove' ? performance.now() : Number.NEGATIVE_INFINITY;
    };
    const stop = new AbortController();
    for (const type of ['pointermove', 'pointerleave'])
      element?.addEventListener(type, note, { signal: stop.signal });
    return () => stop.abort();
  }, [box]);

  function isBeingRead(element: HTMLElement): boolean {
    const selection = getSelection();
    return (
      element.getBoundingClientRect().top < 0 ||
      performance.now() - pointedAt.current < AIMING_MS ||
      (selection?.isCollapsed === false && element.contains(selection.anchorNode))
    );
  }

  const isHeld = isPaused || (shown.current.rows.length > 0 && box.current && isBeingRead(box.current));
  if (!isHeld) shown.current = newest;
  const ids = new Set(shown.current.rows.map(({ id }) => id));
  return {
    list: shown.current,
    waiting: newest.rows.filter(({ id }) => !ids.has(id)).length,
    showNewest() {
      shown.current = newest;
      redraw({});
      scrollTo(0, 0);
    },
  };
}

/** `value`, once it has not changed for a moment. */
export function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 150);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
