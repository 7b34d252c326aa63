using System;
using System.Collections.Generic;
using System.Linq;
using Retake.Scenes;

namespace Retake.Tests
{
    internal static class SceneTests
    {
        public static void PrefabPartIsBoundNotSpawned()
        {
            using var game = new Game();
            Toy puppet = game.Spawn(), hat = puppet.Children[0].Children[0];
            Entity entity = game.Capture.EntityOf(hat);
            Assert.Equal("head/hat", game.Capture.World.Info(entity).Key);
            game.Tick();
            hat.X = 4;
            game.Tick();

            var scene = new ToyScene();
            using ScenePlayer<Toy> player = game.Play(scene);
            player.Advance(0.05, out _);
            Assert.Equal((1, true), (scene.Made.Count, scene.Made[0].Played));
            Assert.Equal((scene.Made[0].Children[0].Children[0], 2f), (player.ObjectOf(entity), player.ObjectOf(entity).X));
        }

        public static void LevelEntityIsRestoredNotRespawned()
        {
            using var game = new Game();
            game.Tick();
            game.Scene.Level.Children[1].Destroyed = true;
            game.Tick();

            var scene = new ToyScene();
            Toy[] walls = scene.Level.Children.ToArray();
            using (ScenePlayer<Toy> player = game.Play(scene))
            {
                foreach (ulong tick in new ulong[] { 1, 0, 1 })
                {
                    player.Playback.SeekTick(tick);
                    player.Advance(0, out _);
                    Assert.Equal((true, tick == 0, true), (walls[0].Shown, walls[1].Shown, scene.Level.Played));
                }
            }
            Assert.Equal((true, false, "unrecorded"), (walls[1].Shown, scene.Level.Played, scene.Level.Parent.Name));
        }

        public static void APooledObjectComesBackAsAnotherEntity()
        {
            using var game = new Game();
            Toy bullet = game.Spawn();
            Entity first = game.Capture.EntityOf(bullet);
            game.Tick();
            game.Capture.Remove(bullet);
            game.Capture.Add(bullet, "puppet");
            bullet.X = 50;
            game.Tick();
            Assert.True(!game.Capture.World.Contains(first) && game.Capture.World.Contains(game.Capture.EntityOf(bullet)));

            using ScenePlayer<Toy> player = game.Play(new ToyScene());
            player.Advance(0.05, out _);
            Assert.Equal(0, player.ObjectOf(first).X);
        }

        public static void WhatTheGameLacksIsReportedOnce()
        {
            using var game = new Game();
            game.Capture.Add(new Toy("a", new Toy("wing")), "dragon");
            game.Capture.Add(new Toy("b"), "dragon");
            game.Capture.Add(new Toy("c"), "tower", "north");
            game.Tick();
            var missing = new List<string>();
            using ScenePlayer<Toy> player = game.Play(new ToyScene());
            player.Missing += info => missing.Add(info.Key ?? info.Template);
            player.Advance(0, out _);
            Assert.Equal("dragon north", string.Join(' ', missing));
        }

        public static void ARefusedValueCostsNothingElse()
        {
            using var game = new Game();
            Toy puppet = game.Spawn();
            (puppet.X, puppet.health) = (float.NaN, 7);
            Assert.Fails(ErrorKind.Invalid, "NaN", game.Tick);
            var scene = new ToyScene();
            using ScenePlayer<Toy> player = game.Play(scene);
            player.Advance(0, out _);
            Assert.Equal(7, scene.Made[0].health);
        }

        public static void TicksFollowTheRateAndAFlushKeepsThem()
        {
            using var game = new Game();
            for (int frame = 0; frame < 50; frame++)
            {
                game.Recorder.Update(1000 + frame / 144.0);
            }
            game.Recorder.Flush(double.PositiveInfinity);
            using Replay replay = Replay.Open("scene.retake");
            Assert.Equal((false, 4UL), (replay.IsComplete, replay.Frames));
        }

        public static void AnySeekShowsWhatWasRecorded()
        {
            for (int seed = 0; seed < 30; seed++)
            {
                var random = new Random(seed);
                using var game = new Game();
                var pictures = new List<string>();
                for (int tick = 0; tick < 150; tick++)
                {
                    for (int acts = random.Next(4); acts > 0; acts--)
                    {
                        game.ActAtRandom(random);
                    }
                    game.Tick();
                    pictures.Add(game.Scene.Picture());
                }
                var scene = new ToyScene();
                using (ScenePlayer<Toy> player = game.Play(scene))
                {
                    for (int move = 0; move < 300; move++)
                    {
                        int tick = move < 150 ? move : random.Next(150);
                        player.Playback.SeekTick((ulong)tick);
                        player.Advance(0, out _);
                        Assert.Equal((seed, move, pictures[tick]), (seed, move, scene.Picture()));
                    }
                }
                Assert.Equal(scene.Made.Count, scene.Pool.Count);
                Assert.True(scene.Level.Outline.Items.All(toy => toy.Shown && toy.IsWithin(scene.Level)));
            }
        }

        public static void ABusyPoolMakesNoGarbage()
        {
            using var game = new Game();
            Toy[] toys = Enumerable.Range(0, 20).Select(_ => game.Spawn()).ToArray();
            int tick = 0;
            Assert.NoGarbage(() =>
            {
                Toy toy = toys[tick++ % toys.Length];
                game.Capture.Remove(toy);
                game.Capture.Add(toy, "puppet");
                (toy.X, toy.health, toy.label) = (tick, tick, "");
                toy.Children[0].label = "head";
                game.Tick();
            });
            var scene = new ToyScene();
            using ScenePlayer<Toy> player = game.Play(scene);
            Assert.NoGarbage(() => player.Advance(0.1, out _));
            Assert.Equal(game.Scene.Picture(), scene.Picture());
        }

        private sealed class Game : IDisposable
        {
            private readonly List<Toy> spawned = new();
            private int ticks;

            public Game()
            {
                Recorder = new SceneRecorder<Toy>(ToyScene.Schema, Scene, ToyScene.Tracks, 10);
                Recorder.Add(Retake.Recorder.Create("scene.retake", ToyScene.Schema));
                Capture.Add(Scene.Level, "level", "level");
            }

            public ToyScene Scene { get; } = new();

            public SceneRecorder<Toy> Recorder { get; }

            public SceneCapture<Toy> Capture => Recorder.Capture;

            public Toy Spawn()
            {
                Toy puppet = Scene.Create("puppet");
                puppet.Active = true;
                Capture.Add(puppet, "puppet");
                spawned.Add(puppet);
                return puppet;
            }

            public void Tick() => Recorder.Update(ticks++ / 10.0);

            public void ActAtRandom(Random random)
            {
                Toy[] toys = spawned.Append(Scene.Level).SelectMany(root => root.Outline.Items).ToArray();
                Toy toy = toys[random.Next(toys.Length)], other = toys[random.Next(toys.Length)];
                switch (random.Next(8))
                {
                    case 0 when spawned.Count < 5:
                        Spawn();
                        break;
                    case 1 when spawned.Contains(toy):
                        Capture.Remove(toy);
                        Capture.Add(toy, "puppet");
                        break;
                    case 1:
                        Capture.Despawn(toy);
                        break;
                    case 2:
                        toy.Active = !toy.Active;
                        break;
                    case 3 when !other.IsWithin(toy):
                        toy.Attach(other);
                        break;
                    case 4:
                        toy.Attach(null);
                        break;
                    case 5:
                        toy.Active = true;
                        break;
                    default:
                        (toy.X, toy.health, toy.label) = (random.Next(99), random.Next(99), $"é{random.Next(3)}");
                        break;
                }
                // A part goes with its root, wherever it has been moved to.
                for (int pass = 0; pass < toys.Length; pass++)
                {
                    foreach (Toy root in spawned.Append(Scene.Level).Where(root => !root.Shown))
                    {
                        root.Outline.Items.Where(part => part.Shown).ToList().ForEach(part => part.Active = false);
                    }
                }
            }

            public ScenePlayer<Toy> Play(ToyScene scene)
            {
                Recorder.Finish(double.PositiveInfinity);
                using Replay replay = Replay.Open("scene.retake");
                return new ScenePlayer<Toy>(new Playback(replay, ToyScene.Schema), scene, scene, ToyScene.Tracks);
            }

            public void Dispose() => Recorder.Dispose();
        }
    }
}
