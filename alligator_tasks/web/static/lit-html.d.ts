// The part of vendor/lit-html.js that the page uses, for the type check.

export function html(parts: TemplateStringsArray, ...values: unknown[]): unknown;
export function render(view: unknown, place: Element): void;
export const nothing: unique symbol;
