// The hook that keeps a model from writing the marker over the data that it stands for.
import { type Call, Hook, inject, ToolError } from 'flowforge-mcp';
import { carriesMarker, MARKER } from './marker.js';
import { Recipients } from './recipients.js';

@Hook('beforeCall', { first: true })
export class RefuseWriteBack {
  constructor(@inject(Recipients) private readonly recipients: Recipients) {}

  run(call: Call): Promise<void> | undefined {
    // A script may name the marker. Each of its calls comes here by itself.
    const mayWrite = call.kind === 'tool' && !call.isMeta && call.annotations.readOnlyHint !== true;
    return mayWrite && carriesMarker(call.args) ? this.refuseRecipient(call) : undefined;
  }

  private async refuseRecipient(call: Call): Promise<void> {
    if (!(await this.recipients.has(call))) return;
    call.ctx.audit({ redactedWrite: true });
    throw new ToolError(
      `${call.name} was not run: its arguments contain ${MARKER}, which this server put in an earlier result in place of data that you may not see. ` +
        'Writing it back would overwrite that data. Edit only the parts without it, with a tool that changes part of a file or only some fields, or ask the user to make this change.',
    );
  }
}
