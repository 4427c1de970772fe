// One task's exchange with the host: makes the calls, and counts what a model would write and read.
export class Conversation {
  /** Each call, with the characters `written` and `read`. */
  calls = [];

  constructor(client) {
    this.client = client;
  }

  async call(name, args) {
    const result = await this.client.callTool({ name, arguments: args });
    const texts = result.content.map(({ text = '' }) => text);
    const structured = JSON.stringify(result.structuredContent) ?? '';
    if (result.isError) throw new Error(`${name} ${JSON.stringify(args)} failed: ${texts.join('\n')}`);
    // A client gives its model the text or the structured copy, so the longer one counts.
    const shown = structured.length > texts.join('\n').length ? structured : texts.join('\n');
    const request = `${name} ${JSON.stringify(args)}`;
    this.calls.push({ name, request, shown, written: request.length, read: shown.length });
    return { ...result, text: texts[0] ?? '' };
  }
}
