using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;

// Some fields here are only read by reflection, or only described.
#pragma warning disable CS0169, CS0414, CS0649

namespace Retake.Tests
{
    internal static unsafe class LayoutTests
    {
        [Flags] private enum Keys { Up = 1, Fire = 2 }

        private enum Mood : ulong { Calm, Wild = ulong.MaxValue }

        public static void AStructIsReadWhereverTheRuntimePutsItsFields()
        {
            using var layout = new Layout<Mixed>();
            using var world = WorldOf(layout);
            var row = new Mixed { flag = true, letter = 'é', keys = Keys.Up | Keys.Fire, turn = Quaternion.Identity, Cell = new Cell(true, -3), cache = 5 };
            row.wheels.grip[2] = 0.26f;
            Entity entity = world.Spawn("thing");
            world.Set(layout, entity, row);
            Assert.Equal(
                "{'flag':true,'letter':233,'keys':3,'turn':[0.0,0.0,0.0,1.0],'wheels':{'grip':[0.0,0.0,0.25]},'Cell':{'lit':true,'x':-3}}",
                world.GetJson(entity, "Mixed").Replace('"', '\''));
            Assert.True(world.TryGet(layout, entity, out Mixed back));
            Assert.Equal((true, 'é', row.Cell, 0.25f, 0), (back.flag, back.letter, back.Cell, back.wheels.grip[2], back.cache));
        }

        public static void AClassGivesItsMarkedFieldsAndItsBases()
        {
            using var layout = new ObjectLayout(typeof(Knight));
            using var world = WorldOf(layout);
            Entity[] entities = { world.Spawn("a"), world.Spawn("b") };
            var first = new Knight { name = new string('é', 500), mood = Mood.Wild, at = Vector3.UnitY, unmarked = 1 };
            first.Hurt();
            world.Set(layout, entities, new object[] { first, new Knight() });
            Knight[] back = { new Knight { unmarked = 2 }, new Knight { name = "old" } };
            world.Get(layout, entities, back);
            Assert.Equal((first.name, Mood.Wild, Vector3.UnitY, 90), (back[0].name, back[0].mood, back[0].at, back[0].Health));
            Assert.Equal(2, back[0].unmarked);
            Assert.Equal("", back[1].name);
            Assert.Throws<ArgumentException>(() => world.Set(layout, entities, new object[] { first, "not a knight" }));
            Assert.Throws<ArgumentException>(() => world.Get(layout, entities, new object[] { first, null }));
        }

        public static void WhatCannotBeRecordedIsNamed()
        {
            Assert.Fails(ErrorKind.Schema, "Bag.items: a List`1 cannot be recorded", () => _ = new ObjectLayout(typeof(Bag)));
            Assert.Fails(ErrorKind.Schema, "Maybe.count", () => _ = new Layout<Maybe>());
            Assert.Fails(ErrorKind.Schema, "[Recorded]", () => _ = new ObjectLayout(typeof(object)));
            Assert.Fails(ErrorKind.Schema, "Odd.flag: the type `bool` cannot have a precision", () => _ = new Layout<Odd>());
            Assert.Throws<ArgumentException>(() => _ = new ShortText(new string('é', 33)));
            Assert.Equal(new string('é', 32), new ShortText(new string('é', 32)).ToString());
        }

        public static void AnOldReplayPlaysInANewBuild()
        {
            using var before = new Layout<Pawn>();
            using var after = new ObjectLayout(typeof(Knight));
            using Schema old = Schema.Builder().Component(before).Build(), present = Schema.Builder().Component(after).Build();
            using var world = new World(old);
            using Recorder recorder = Recorder.Create("old.retake", old);
            Entity entity = world.Spawn("pawn");
            world.Set(before, entity, new Pawn { hp = 40 });
            recorder.Record(world.EndTick());
            recorder.Finish();

            using Replay replay = Replay.Open("old.retake");
            using var playback = new Playback(replay, present);
            var knight = new Knight();
            playback.Advance(0, out _);
            playback.Sample(after, new[] { entity }, new object[] { knight });
            Assert.Equal((40, "Nobody", Mood.Wild), (knight.Health, knight.name, knight.mood));
            Assert.True(playback.Compatibility().HasLoss);
            Assert.Equal(playback.Compatibility().Notes.Count, Compatibility.Between(old, present).Notes.Count);
            using Schema recorded = replay.ReadSchema();
            Assert.Equal<(uint?, uint?)>((1, null), (recorded.VersionOf("Pawn"), recorded.VersionOf("Knight")));
        }

        private static World WorldOf(Layout layout)
        {
            using Schema schema = Schema.Builder().Component(layout).Build();
            return new World(schema);
        }

        [StructLayout(LayoutKind.Auto)]
        private struct Mixed
        {
            public bool flag;
            public char letter;
            public Keys keys;
            public Quaternion turn;
            public Wheels wheels;
            [NonSerialized] public int cache;

            public Cell Cell { get; set; }
        }

        private struct Wheels
        {
            [Recorded(Precision = 0.25)] public fixed float grip[3];
        }

        private readonly struct Cell
        {
            private readonly bool lit;
            private readonly long x;

            public Cell(bool lit, long x) => (this.lit, this.x) = (lit, x);
        }

        private abstract class Creature
        {
            private readonly object unrelated = new();
            [Recorded(Was = new[] { "hp" })] private int health = 100;

            public int Health => health;

            public void Hurt() => health -= 10;
        }

        [Replicate(Was = new[] { "Pawn" })]
        private sealed class Knight : Creature
        {
            public byte unmarked;
            [Recorded(Default = "Nobody")] public string name;
            [Recorded(Default = Mood.Wild)] public Mood mood;
            [Recorded] public Vector3 at;
        }

        private struct Pawn
        {
            public short hp;
        }

        private sealed class Bag
        {
            [Recorded] public List<int> items;
        }

        private struct Maybe
        {
            public int? count;
        }

        private struct Odd
        {
            [Recorded(Precision = 1)] public bool flag;
        }
    }
}
