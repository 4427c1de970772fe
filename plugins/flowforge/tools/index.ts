// All the plugin's tools.
import type { Class, Runnable } from 'flowforge-mcp';
import { CreateTool, DeleteTool, GetTool, ListTools, UpdateTool } from './agent-tools.js';
import { CreateAgent, GetAgent, ListAgents, UpdateAgent } from './agents.js';
import { ApproveToolCall, ListApprovals, RejectToolCall } from './approvals.js';
import { AddComment, ListComments } from './comments.js';
import { CreateCredential, DeleteCredential, ListCredentials, UpdateCredential } from './credentials.js';
import { GetEvent, ListEvents, SendEvent } from './events.js';
import {
  CreateFunction,
  CreateInlineFunction,
  DeleteFunction,
  GetFunction,
  ListFunctions,
  UpdateFunction,
} from './functions.js';
import { ListNotifications, MarkNotificationsRead } from './notifications.js';
import { CancelRun, GetRun, GetRunSteps, GetRunToolCalls, ListRuns, ReplayRun, RetryRun } from './runs.js';
import { GetStats, GetUsage, HealthCheck } from './server.js';
import {
  ImportSkill,
  ListSkills,
  PreviewSkill,
  SearchMarketplace,
  SetAgentSkills,
  SetFunctionSkills,
} from './skills.js';
import { CreateTask, DeleteTask, GetTask, GetTaskBoard, ListTasks, UpdateTask } from './tasks.js';
import { WaitForRun } from './wait-for-run.js';

export const tools: readonly Class<Runnable>[] = [
  SendEvent,
  ListEvents,
  GetEvent,
  ListFunctions,
  GetFunction,
  CreateFunction,
  CreateInlineFunction,
  UpdateFunction,
  DeleteFunction,
  ListRuns,
  GetRun,
  CancelRun,
  RetryRun,
  ReplayRun,
  GetRunSteps,
  GetRunToolCalls,
  WaitForRun,
  ListTools,
  GetTool,
  CreateTool,
  UpdateTool,
  DeleteTool,
  ListApprovals,
  ApproveToolCall,
  RejectToolCall,
  ListAgents,
  GetAgent,
  CreateAgent,
  UpdateAgent,
  ListTasks,
  GetTaskBoard,
  GetTask,
  CreateTask,
  UpdateTask,
  DeleteTask,
  ListSkills,
  SearchMarketplace,
  PreviewSkill,
  ImportSkill,
  SetFunctionSkills,
  SetAgentSkills,
  ListComments,
  AddComment,
  ListNotifications,
  MarkNotificationsRead,
  HealthCheck,
  GetStats,
  GetUsage,
  ListCredentials,
  CreateCredential,
  UpdateCredential,
  DeleteCredential,
];
