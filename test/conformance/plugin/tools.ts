import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, reply, ToolError } from 'flowforge-mcp';
import { Fixture, IMAGE, WAV } from './samples.js';

const STEP_MS = 50;

@Fixture('test_simple_text', 'Returns one fixed sentence as plain text.')
export class SimpleText {
  run() {
    return 'This is a simple text response for testing.';
  }
}

@Fixture('test_image_content', 'Returns a PNG picture that has a single pixel.')
export class ImageContent {
  run() {
    return reply({ content: [IMAGE] });
  }
}

@Fixture('test_audio_content', 'Returns a WAV recording that is silent throughout.')
export class AudioContent {
  run() {
    return reply({ content: [{ type: 'audio', mimeType: 'audio/wav', data: WAV }] });
  }
}

@Fixture('test_embedded_resource', 'Returns a text resource embedded in the result.')
export class EmbeddedResource {
  run() {
    const text = 'This is an embedded resource content.';
    const resource = { uri: 'test://embedded-resource', mimeType: 'text/plain', text };
    return reply({ content: [{ type: 'resource', resource }] });
  }
}

@Fixture('test_multiple_content_types', 'Mixes three kinds of block: words, an image and JSON data.')
export class MixedContent {
  run() {
    const text = JSON.stringify({ test: 'data', value: 123 });
    const resource = { uri: 'test://mixed-content-resource', mimeType: 'application/json', text };
    return reply({ text: 'Multiple content types test:', content: [IMAGE, { type: 'resource', resource }] });
  }
}

@Fixture('test_error_handling', 'Always fails, with a message that the model can read.')
export class Failing {
  run() {
    throw new ToolError('This tool intentionally returns an error for testing');
  }
}

@Fixture('test_tool_with_logging', "Writes three lines to the client's log while it works.")
export class Logging {
  async run(ctx: Context) {
    for (const line of ['Tool execution started', 'Tool processing data', 'Tool execution completed']) {
      ctx.notify('info', line);
      await sleep(STEP_MS);
    }
    return 'Logged three lines.';
  }
}

@Fixture('test_logging_tool', 'Offers messages that only a request with a level may receive.')
export class LoggingOnRequest extends Logging {}

@Fixture('test_tool_with_progress', 'Reports progress at the start, halfway and at the end.')
export class Progress {
  async run(ctx: Context) {
    for (const done of [0, 50, 100]) {
      ctx.progress(done, 100);
      await sleep(STEP_MS);
    }
    return 'Reported progress.';
  }
}
