import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Payload } from '@nestjs/microservices';
import { McpController, McpStrategy, StdioTransport, StreamableHttpTransport, Tool } from '@rekog/mcp-nest';
import { z } from 'zod';
import { parametersOf, resultOf } from '../tools.js';
import { info, isStdio, LOOPBACK, tools } from './settings.js';

// The decorators are called as compiled TypeScript calls them.
class Records {}
for (const tool of tools) {
  const { prototype } = Records;
  prototype[tool.name] = (args) => resultOf(tool.name, args);
  Payload()(prototype, tool.name, 0);
  const decorate = Tool({ ...tool, parameters: z.object(parametersOf(z)) });
  decorate(prototype, tool.name, Object.getOwnPropertyDescriptor(prototype, tool.name));
}
McpController()(Records);

class App {}
Module({ controllers: [Records] })(App);

if (isStdio) {
  const strategy = new McpStrategy({ ...info, transports: [new StdioTransport()], logging: false });
  await (await NestFactory.createMicroservice(App, { strategy, logger: false })).listen();
} else {
  // Sessions spare it the server that it builds for each 2025 request by default.
  const transport = new StreamableHttpTransport({ statefulMode: true, enableJsonResponse: true });
  const strategy = new McpStrategy({ ...info, transports: [transport], logging: false });
  const app = await NestFactory.create(App, { logger: ['error'] });
  strategy.setHttpAdapter(app.getHttpAdapter());
  app.connectMicroservice({ strategy });
  await app.startAllMicroservices();
  await app.listen(0, LOOPBACK);
}
