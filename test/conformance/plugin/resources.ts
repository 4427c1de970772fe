import { Param, Resource, z } from 'flowforge-mcp';
import { PNG } from './samples.js';

@Resource({ uri: 'test://static-text', name: 'static-text', description: 'A fixed sentence.' })
export class StaticText {
  run() {
    return 'This is the content of the static text resource.';
  }
}

@Resource({
  uri: 'test://static-binary',
  name: 'static-binary',
  description: 'A pixel.',
  mimeType: 'image/png',
})
export class StaticBinary {
  run() {
    return Buffer.from(PNG, 'base64');
  }
}

@Resource({ uri: 'test://watched-resource', name: 'watched', description: 'Something to subscribe to.' })
export class Watched {
  run() {
    return 'Nothing has changed.';
  }
}

@Resource({ uri: 'test://template/{id}/data', name: 'template', description: 'Data for any ID.' })
export class Template {
  @Param(z.string(), "Any ID, e.g. '123'.")
  id!: string;

  run() {
    return { id: this.id, templateTest: true, data: `Data for ID: ${this.id}` };
  }
}
