// The components that pages are built from.
export * from './button.js';
export * from './code.js';
export * from './dialog.js';
export * from './field.js';
export * from './form-dialog.js';
export * from './layout.js';
export * from './states.js';
export * from './table.js';
export * from './text.js';
export * from './time.js';
export * from './toast.js';
