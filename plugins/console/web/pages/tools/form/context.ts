// What the fields of one form share, and what each is given.
import { type ComponentType, createContext } from 'preact';
import { type Shape, Shapes } from './shape.js';
import type { Value } from './value.js';

export interface FormState {
  readonly shapes: Shapes;
  /** By dotted path. */
  readonly problems: ReadonlyMap<string, string>;
  /** Here, since a field and the fields inside it would otherwise import each other. */
  readonly Field: ComponentType<FieldProps>;
}

export const FormContext = createContext<FormState>({
  shapes: new Shapes(null),
  problems: new Map(),
  Field: () => null,
});

export interface Place<T> {
  readonly path: string;
  readonly depth: number;
  readonly shape: Shape;
  readonly value: T;
  readonly isSecret?: boolean;
  onChange(value: Value | undefined): void;
}

export interface FieldProps extends Place<Value | undefined> {
  readonly name: string;
  readonly isRequired?: boolean;
  /** Shows an object's fields before it has a value. */
  readonly isOpen?: boolean;
  /** For an item of a list. */
  onRemove?(): void;
}
