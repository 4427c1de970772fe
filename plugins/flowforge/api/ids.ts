/** Whether an ID can be one segment of a route. Encoding does not help, as FlowForge decodes `%2F` first. */
export function isAddressable(id: string): boolean {
  return !/^\.{0,2}$|[/\p{Surrogate}]/u.test(id);
}
