// A form made from a JSON Schema, with a JSON editor as its other view. Its owner gets the JSON as text.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Notice, Segmented, Text } from '../../../components/index.js';
import { FormContext } from './context.js';
import { JsonEditor } from './controls.js';
import { SchemaField } from './field.js';
import { asJson, forForm, startValue } from './filling.js';
import { ObjectFields } from './groups.js';
import type { Shapes } from './shape.js';
import { isMembers, jsonIn, Problem, Raw, stringify, type Value } from './value.js';
import { problemsIn } from './wording.js';

const VIEWS = [
  ['form', 'Form'],
  ['json', 'JSON'],
] as const;

export interface SchemaFormProps {
  readonly shapes: Shapes;
  /** What the values are, such as `Arguments`. */
  readonly label: string;
  /** What the server found wrong with the last values. */
  readonly verdict?: string;
  /** Whether Enter in a field submits. */
  readonly submitsOnEnter: boolean;
  /** The buttons. */
  readonly children: ComponentChildren;
  onSubmit(json: string): void;
}

export function SchemaForm({
  shapes,
  label,
  verdict,
  submitsOnEnter,
  children,
  onSubmit,
}: SchemaFormProps): VNode {
  const shape = shapes.of(shapes.root);
  const form = useRef<HTMLFormElement>(null);
  const [value, setValue] = useState<Value | undefined>(() => startValue(shapes, shape));
  const [wantsJson, setWantsJson] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const hasForm = shape.kind === 'object' || shape.kind === 'union';
  const isJson = wantsJson || !hasForm;
  const problems = useMemo(
    () => (problem ? new Map([[problem.path, problem.message]]) : problemsIn(verdict ?? '')),
    [problem, verdict],
  );
  const focusOn = (cause: unknown) => {
    if (cause) form.current?.querySelector<HTMLElement>('[aria-invalid]')?.focus();
  };
  useLayoutEffect(() => focusOn(problem), [problem]);
  useLayoutEffect(() => focusOn(verdict), [verdict]);

  const attempt = (work: () => void) => {
    try {
      work();
      setProblem(undefined);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      setProblem(error);
    }
  };
  const show = (view: 'form' | 'json') =>
    attempt(() => {
      if (isJson === (view === 'json')) return;
      setValue(isJson ? (forForm(shape, value, '') ?? startValue(shapes, shape)) : asJson(value, ''));
      setWantsJson(!isJson);
    });
  const submit = () =>
    attempt(() => {
      const whole = value instanceof Raw ? jsonIn(value, '') : value;
      if (whole !== undefined && !isMembers(whole))
        throw new Problem('', 'This must be a JSON object, in { }.');
      onSubmit(stringify(whole ?? new Map()));
    });
  const edit = (next: Value | undefined) => attempt(() => setValue(next));
  const place = { path: '', depth: 0, shape, onChange: edit };

  return (
    <form
      ref={form}
      class="stack"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
      onKeyDown={(event) => {
        if (event.key !== 'Enter') return;
        const isForced = event.ctrlKey || event.metaKey;
        if (isForced || (!submitsOnEnter && event.target instanceof HTMLInputElement)) event.preventDefault();
        if (isForced) event.currentTarget.querySelector<HTMLElement>('[type=submit]')?.click();
      }}
    >
      <div class="row spread">
        <h3>{label}</h3>
        {hasForm && (
          <Segmented label="Editor" value={isJson ? 'json' : 'form'} options={VIEWS} onChange={show} />
        )}
      </div>
      <FormContext.Provider value={{ shapes, problems, Field: SchemaField }}>
        {isJson ? (
          <JsonEditor attributes={{ 'aria-label': `${label} as JSON` }} value={value} onChange={edit} />
        ) : shape.kind === 'union' || !isMembers(value) ? (
          <SchemaField {...place} name={label} value={value} />
        ) : shapes.propertiesOf(shape).length > 0 ? (
          <ObjectFields {...place} value={value} />
        ) : (
          <p class="muted">There are none to fill in.</p>
        )}
      </FormContext.Provider>
      {(problem || verdict) && (
        <Notice tone="danger" role="alert" title={problem ? 'Not sent' : 'The host refused these arguments'}>
          <Text
            value={problem ? [problem.path, problem.message].filter(Boolean).join(': ') : verdict}
            block
          />
        </Notice>
      )}
      {children}
    </form>
  );
}
